// Runs the two models of test_browsers.py in each way that a page can, and reports what came out.
export const INPUTS = {
  affine: { x: { data: Float32Array.of(1, 2), dims: [1, 2] }, shift: { data: Float32Array.of(1), dims: [] } },
  product: { x: { data: Uint8Array.from({ length: 32 * 256 }, (_, i) => i % 251), dims: [32, 256] } },
};

export async function runEach(modules, optionsOf = () => ({})) {
  const results = {};
  for (const [name, { load }] of Object.entries(modules)) {
    const model = await load(optionsOf(name));
    results[name] = Array.from((await model.run(INPUTS[name])).y.data);
    model.dispose();
  }
  return results;
}

export const runEveryWay = async (modules, optionsOf = () => ({})) => ({
  page: await runEach(modules, optionsOf),
  threads: await runEach(modules, (name) => ({ ...optionsOf(name), threads: 2 })),
  worker: await runEach(modules, (name) => ({ ...optionsOf(name), worker: true, threads: 2 })),
});

export const answerOf = (port) =>
  new Promise((resolve, reject) => {
    port.onmessage = ({ data }) => resolve(data);
    port.onerror = ({ message }) => reject(new Error(message));
  });

/** Puts the results, or the failure, into the page. */
export async function show(run) {
  const report = await run().catch((error) => ({ error: `${error}` }));
  document.body.append(Object.assign(document.createElement("output"), { textContent: JSON.stringify(report) }));
  return report;
}
