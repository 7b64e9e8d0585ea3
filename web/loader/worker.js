// The script of a worker, which either holds a model for remote.js or is one of a model's threads. It is the same for
// every model and imports nothing once it is built, so a bundler has only to copy it.
import { findNode, fromNode } from "./host.js";
import { instantiate, start } from "./start.js";

/** @type {MessagePort} */
let port;
/** @type {any} */
let model;

/**
 * Runs parts of kernels, in the memory that it shares, until the model is disposed.
 * @param {{ module: WebAssembly.Module, memory: WebAssembly.Memory, stack: number }} message
 */
async function serve({ module, memory, stack }) {
  const exports = await instantiate(module, memory);
  port.postMessage("ready");
  /** @type {(stack: number) => void} */ (exports.serve)(stack);
  port.close();
}

/** @param {{ method: string, values: any[] }} message */
async function answer({ method, values }) {
  try {
    if (method === "start") {
      model = await start(values[0], values[1], { onProgress: (progress) => port.postMessage({ progress }) });
      return port.postMessage({});
    }
    const result = model[method](...values);
    // The caller's own arrays may be shared, and so cannot move.
    const moved = values[1] ? [] : Object.values(result ?? {}).map(({ data }) => data.buffer);
    port.postMessage({ result }, moved);
  } catch (error) {
    port.postMessage({ error });
  }
}

findNode().then(() => {
  port = /** @type {never} */ (fromNode?.("worker_threads").parentPort ?? globalThis);
  port.addEventListener("message", ({ data }) => (data.method ? answer(data) : serve(data)));
});
