// Runs in the browser: for each job, a compiled model and, in a race, onnxruntime-web by turns with it.
const ARRAYS = {
  uint8: Uint8Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
};
// Short turns make both sides share a machine's slow spells. Calls that are longer than a turn get fewer.
const MOST_TURNS = 25;
const LEAST_TURNS = 7;
let outputCount = 0;

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

async function download(file) {
  const response = await fetch(`/work/${file}`);
  return response.ok ? response.arrayBuffer() : undefined;
}

async function loadPeer(file, inputs, threads) {
  const ort = await import("/peer/ort.wasm.min.mjs");
  ort.env.wasm.numThreads = threads;
  const [model, data] = await Promise.all([download(file), download(`${file}.data`)]);
  const externalData = data ? [{ path: `${file.split("/").at(-1)}.data`, data }] : [];
  const session = await ort.InferenceSession.create(model, { externalData, logSeverityLevel: 4 });
  const feeds = mapValues(inputs, ({ type, data, dims }) => new ort.Tensor(type, data, dims));
  return { call: () => session.run(feeds), dispose: () => session.release() };
}

async function millisecondsEach(call, seconds) {
  const start = performance.now();
  let calls = 0;
  do {
    await call();
    calls++;
  } while (performance.now() - start < 1000 * seconds);
  return (performance.now() - start) / calls;
}

async function loadOwn(module, inputs, threads) {
  const model = await (await import(`/work/${module}/index.js`)).load({ threads });
  return { call: () => model.run(inputs), dispose: () => model.dispose() };
}

async function run({ module, inputs, onnx, seconds, threads = 1, isTimed }) {
  for (const input of Object.values(inputs)) input.data = new ARRAYS[input.type](await download(input.file));
  if (isTimed) await fetch("/quiet");
  const sides = {};
  const results = {};
  for (const [name, load, file] of [
    ["sylvite", loadOwn, module],
    ["peer", loadPeer, onnx],
    ["alone", () => loadOwn(module, inputs, 1), seconds && threads > 1 && module],
  ]) {
    if (!file) continue;
    const start = performance.now();
    sides[name] = await load(file, inputs, threads);
    await sides[name].call();
    results[name] = { first: performance.now() - start, times: [] };
    await new Promise((resolve) => setTimeout(resolve, 50));
    const urls = performance.getEntriesByType("resource").filter((entry) => entry.startTime >= start);
    results[name].files = urls.map((entry) => new URL(entry.name).pathname);
    results[name].download = Math.max(...urls.map((entry) => entry.duration));
  }
  // V8 optimises on another thread, so each side first runs for a second.
  for (const { call } of seconds ? Object.values(sides) : []) await millisecondsEach(call, 1);
  const end = performance.now() + 2 * 1000 * seconds * Object.keys(sides).length;
  for (let turn = 0; seconds && turn < (performance.now() < end ? MOST_TURNS : LEAST_TURNS); turn++) {
    for (const [name, { call }] of Object.entries(sides)) {
      // The other side's threads need a moment to fall asleep.
      if (threads > 1) await new Promise((resolve) => setTimeout(resolve, 100));
      results[name].times.push(await millisecondsEach(call, seconds / MOST_TURNS));
    }
  }
  for (const [name, { call, dispose }] of Object.entries(sides)) {
    results[name].outputs = await call();
    for (const [key, { type, dims, data }] of Object.entries(results[name].outputs)) {
      const file = `output${outputCount++}.bin`;
      await fetch(`/work/${file}`, { method: "PUT", body: new Blob([data]) });
      results[name].outputs[key] = { type, dims, file };
    }
    await dispose();
  }
  return results;
}

let report = [];
try {
  for (const job of await (await fetch("/work/jobs.json")).json()) report.push(await run(job));
} catch (error) {
  report = { error: `${error}\n${error.stack}` };
}
await fetch("/", { method: "POST", body: JSON.stringify(report) });
