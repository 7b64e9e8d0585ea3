// Times one engine on one model. Each run has a new worker, so it starts cold.
import { answer } from "../ask.js";

/**
 * @typedef {{ type: "float32" | "int64", data: Float32Array | BigInt64Array, dims: number[] }} Tensor
 * @typedef {Record<string, Tensor>} Tensors
 * @typedef {{ engine: keyof typeof ENGINES, model: string, inputs: Tensors }} Request
 * @typedef {Awaited<ReturnType<typeof measure>>} Result
 */

// A browser optimises WebAssembly while it runs.
const WARM_UP_MS = 1000;
const TURN_MS = 200;
const TURNS = 5;

// Both engines get their large files with fetch. A cached copy would hide their size and their time.
const plainFetch = fetch;
globalThis.fetch = (address, options) => plainFetch(address, { ...options, cache: "no-store" });

const here = (/** @type {string} */ file) => new URL(file, import.meta.url).href;

/** @satisfies {Record<string, (model: string, inputs: Tensors) => Promise<() => unknown>>} */
const ENGINES = {
  async sylvite(model, inputs) {
    const compiled = await (await import(here(`${model}/index.js`))).load();
    return () => compiled.run(inputs);
  },
  async peer(model, inputs) {
    /** @type {typeof import("onnxruntime-web")} */
    const ort = await import(here("ort.wasm.min.mjs"));
    ort.env.wasm.numThreads = 1;
    const session = await ort.InferenceSession.create(here(`${model}.onnx`), { logSeverityLevel: 4 });
    const feeds = Object.fromEntries(
      Object.entries(inputs).map(([name, { type, data, dims }]) => [name, new ort.Tensor(type, data, dims)]),
    );
    return () => session.run(feeds);
  },
};

/**
 * @param {() => unknown} call
 * @param {number} duration
 */
async function millisecondsEach(call, duration) {
  const start = performance.now();
  let calls = 0;
  for (; performance.now() - start < duration; calls++) await call();
  return (performance.now() - start) / calls;
}

/** For WebKit, which lists a file without its size. */
const statedSize = async (/** @type {string} */ address) =>
  Number((await fetch(address, { method: "HEAD" })).headers.get("Content-Length"));

/** @param {Request} request */
async function measure({ engine, model, inputs }) {
  const start = performance.now();
  const call = await ENGINES[engine](model, inputs);
  const outputs = /** @type {Record<string, { data: Float32Array }>} */ (await call());
  const first = performance.now() - start;
  await millisecondsEach(call, WARM_UP_MS);
  const times = [];
  for (let turn = 0; turn < TURNS; turn++) times.push(await millisecondsEach(call, TURN_MS));
  // The browser lists what has been fetched only between tasks.
  await new Promise((resolve) => setTimeout(resolve));
  const files = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType("resource"));
  // A file counts once, though an engine may fetch it again if it has the wrong MIME type.
  const sizes = new Map();
  for (const { name, encodedBodySize } of files) sizes.set(name, encodedBodySize || (await statedSize(name)));
  const bytesOf = (/** @type {RegExp} */ pattern) =>
    [...sizes].reduce((sum, [name, size]) => sum + (pattern.test(name) ? size : 0), 0);
  return {
    code: bytesOf(/\.(m?js|wasm)$/),
    weights: bytesOf(/\.(bin|onnx)$/),
    first,
    call: times.sort((a, b) => a - b)[TURNS >> 1],
    outputs: Object.fromEntries(Object.entries(outputs).map(([name, { data }]) => [name, data])),
  };
}

answer(measure);
