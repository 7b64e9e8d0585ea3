// From a model's files to a model that is ready to run in this thread.
import { mostBytes, read } from "./files.js";
import { Model, dismiss } from "./model.js";
import { startThread } from "./workers.js";

/**
 * @import { Signature, Source, Watch } from "./files.js"
 * @import { Exports } from "./model.js"
 * @typedef {{ wasm: Source | WebAssembly.Module, weights: Source, script: Source, threads: number }} Setup
 */

// A page of memory, which is also the size of a stack.
const PAGE_BYTES = 65536;
const MOST_PAGES = 65535;

/**
 * @param {Signature} signature
 * @param {Setup} setup
 * @param {AbortSignal} [signal]
 */
async function compile({ modules }, { wasm, threads }, signal) {
  if (wasm instanceof WebAssembly.Module) {
    if (modules.some(({ mark }) => WebAssembly.Module.customSections(wasm, mark).length)) return wasm;
    throw new Error("the wasm module is not the one that was compiled with this model");
  }
  const code = await read(modules, wasm, { signal });
  // One module serves both kinds of memory but for a flag in its import.
  const memoryImport = "\x06memory\x02";
  if (threads > 1) code[new TextDecoder("latin1").decode(code).indexOf(memoryImport) + memoryImport.length] |= 2;
  return WebAssembly.compile(code);
}

/**
 * @param {WebAssembly.Module} module
 * @param {WebAssembly.Memory} memory
 */
export const instantiate = async (module, memory) =>
  (await WebAssembly.instantiate(module, { env: { memory, sylvite_now: () => performance.now() } })).exports;

/**
 * @param {Signature} signature
 * @param {Setup} setup
 * @param {Watch} watch
 */
export async function start(signature, setup, { signal, onProgress }) {
  const { modules, weights } = signature;
  const { script, threads } = setup;
  // A page for each thread's stack, and for the module's data its own size and one more.
  const address = (Math.ceil(mostBytes(modules) / PAGE_BYTES) + 1 + threads) * PAGE_BYTES;
  const initial = Math.ceil((address + weights.bytes) / PAGE_BYTES);
  const memory = new WebAssembly.Memory({ initial, maximum: MOST_PAGES, shared: threads > 1 });
  const starting = compile(signature, setup, signal).then(async (module) => {
    const exports = /** @type {Exports} */ (/** @type {unknown} */ (await instantiate(module, memory)));
    exports.warm();
    const stacks = Array.from({ length: threads - 1 }, (_, i) => address - i * PAGE_BYTES);
    // Each thread's instance writes the module's data again, so all must exist before the model starts.
    const started = await Promise.all(stacks.map((stack) => startThread(script, { module, memory, stack })));
    const workers = started.filter((worker) => worker !== undefined);
    for (const worker of workers) worker.unref?.();
    return { memory, exports, workers };
  });
  const place = new Uint8Array(memory.buffer, address, weights.bytes);
  /** @type {Watch} */
  const watch = { signal, onProgress };
  try {
    const [instance] = await Promise.all([starting, read([weights], setup.weights, watch, place)]);
    signal?.throwIfAborted();
    return new Model(signature, instance, address);
  } catch (error) {
    // This ends a download that is still going.
    watch.onProgress = () => {
      throw error;
    };
    starting.then(dismiss, () => {});
    throw error;
  }
}
