// One of a model's threads. It runs parts of kernels, in the memory that it shares, until the model is disposed.

// In a variable, so that bundlers for the browser leave it alone.
const threads = "node:worker_threads";
const port =
  "process" in globalThis
    ? (await import(/* webpackIgnore: true */ /* @vite-ignore */ threads)).parentPort
    : globalThis;

port.addEventListener("message", (/** @type {MessageEvent} */ { data: { module, memory, stack } }) => {
  const { exports } = new WebAssembly.Instance(module, { env: { memory, sylvite_now: () => 0 } });
  port.postMessage("ready");
  /** @type {(stack: number) => void} */ (exports.serve)(stack);
  port.close();
});

export {};
