// A model in a worker: the same methods, which give promises. worker.js is the other side.
import { DISPOSED } from "./model.js";
import { startWorker } from "./workers.js";

/**
 * @import { Signature, Watch } from "./files.js"
 * @import { Setup } from "./start.js"
 * @import { Tensor, Tensors } from "./tensors.js"
 */

/**
 * A message would drop getters, such as onnxruntime's, and take along the whole buffer under a part of an array.
 * @param {Tensors} [tensors]
 */
function plain(tensors) {
  if (typeof tensors !== "object" || !tensors) return tensors;
  const copy = (/** @type {Tensor} */ { type, data, dims }) => ({
    type,
    data: data?.byteLength < data?.buffer?.byteLength ? data.slice() : data,
    dims: Array.isArray(dims) ? [...dims] : dims,
  });
  return Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [name, tensor && copy(tensor)]));
}

/**
 * @param {Signature} signature
 * @param {Setup} setup
 * @param {Watch} watch
 */
export async function startRemote(signature, setup, { signal, onProgress }) {
  /** @type {{ resolve(result: any): void, reject(error: unknown): void }[]} The worker answers in order. */
  const waiting = [];
  /** @type {unknown} */
  let ended;
  const end = (/** @type {unknown} */ reason) => {
    ended ??= reason;
    worker.terminate();
    for (const { reject } of waiting.splice(0)) reject(ended);
  };
  const worker = await startWorker(
    setup.script,
    ({ progress, result, error }) => {
      if (progress) return ended || onProgress?.(progress);
      waiting.shift()?.[error ? "reject" : "resolve"](error ?? result);
      // An idle model does not keep Node running.
      if (!waiting.length) worker.unref?.();
    },
    end,
  );
  const ask = (/** @type {string} */ method, /** @type {unknown[]} */ ...values) =>
    new Promise((resolve, reject) => {
      if (ended) throw ended;
      worker.postMessage({ method, values });
      worker.ref?.();
      waiting.push({ resolve, reject });
    });

  const abort = () => end(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    await ask("start", signature, setup);
  } catch (error) {
    end(error);
    throw error;
  } finally {
    signal?.removeEventListener("abort", abort);
  }
  return {
    async run(/** @type {Tensors} */ feeds, /** @type {Tensors | undefined} */ into) {
      /** @type {Tensors} */
      const results = await ask("run", plain(feeds), plain(into));
      for (const [name, { data, dims }] of Object.entries(into ?? {})) {
        data.set(/** @type {never} */ (results[name].data));
        if (`${dims}` !== `${results[name].dims}`) dims.splice(0, Infinity, ...results[name].dims);
      }
      return into ?? results;
    },
    getState: () => ask("getState"),
    setState: (/** @type {Tensors} */ state) => ask("setState", plain(state)),
    resetState: () => ask("resetState"),
    dispose: () => end(new Error(DISPOSED)),
  };
}
