// What a model's module exports, given a way to find its own files. index.d.ts documents it.
import { read } from "./files.js";
import { absolute, findNode, fromNode } from "./host.js";
import { startRemote } from "./remote.js";
import { start } from "./start.js";
import { mostThreads } from "./workers.js";

/**
 * @import { Signature, Source, Watch } from "./files.js"
 * @typedef {string | URL | ArrayBuffer | ArrayBufferView} Given
 * @typedef {Record<"wasm" | "relaxed" | "weights" | "script", () => Given>} Own
 * @typedef {Watch & { wasm?: Given | WebAssembly.Module, weights?: Given, script?: Given, threads?: number,
 *   worker?: boolean }} Options
 */

/** @type {Signature} */
const signature = JSON.parse("SYLVITE_SIGNATURE");

// A module whose "p" takes the relaxed dot product of four bytes of its argument with four of 255. Processors differ.
const PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 127, 1, 127, 3, 2, 1, 0, 7, 5, 1, 1, 112, 0, 0, 10, 22, 1, 20, 0, 32, 0,
  253, 15, 65, 127, 253, 15, 65, 0, 253, 15, 253, 147, 2, 253, 27, 0, 11,
];

function takesRelaxed() {
  const bytes = Uint8Array.from(PROBE);
  // A V8 that is too old for Atomics.pause does a whole trip's loads first, and so spills a relaxed module's tiles.
  if (!WebAssembly.validate(bytes) || !("pause" in Atomics)) return false;
  const { p } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
  return /** @type {(weight: number) => number} */ (p)(signature.leastWeight) === 4 * signature.leastWeight * 255;
}

/**
 * @param {string} option
 * @param {Given | undefined} given
 * @param {() => Given} own
 * @returns {Source}
 */
function sourceOf(option, given, own) {
  try {
    given ??= own();
  } catch {
    // A bundle in a classic script does not know its own address, and most worklets have no URL.
  }
  const isAddress = typeof given === "string" || "href" in Object(given);
  if (given === undefined || (isAddress && !globalThis.fetch)) {
    throw new Error(`the model cannot find its files here; give load its ${option}, or compile with --inline`);
  }
  if (isAddress) {
    // Vite puts a small file into its address, which a strict policy would not let us fetch.
    const base64 = /^data:[^,]*;base64,(.*)/.exec(String(given))?.[1];
    return base64 ? Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)) : absolute(String(given));
  }
  if (!("byteLength" in Object(given))) throw new TypeError(`${option} must be a URL or bytes`);
  return ArrayBuffer.isView(given)
    ? new Uint8Array(/** @type {ArrayBuffer} */ (given.buffer), given.byteOffset, given.byteLength)
    : new Uint8Array(/** @type {ArrayBuffer} */ (given));
}

const codeOf = (/** @type {Own} */ own) => () =>
  signature.modules.length > 1 && takesRelaxed() ? own.relaxed() : own.wasm();

/**
 * @param {Own} own
 * @param {Options} options
 */
export async function loadFrom(own, { wasm, weights, script, threads = 1, worker, signal, onProgress } = {}) {
  if (!Number.isInteger(threads) || threads < 1) throw new RangeError(`threads must be 1 or more, not ${threads}`);
  await findNode();
  signal?.throwIfAborted();
  const isCompiled = wasm instanceof WebAssembly.Module;
  // Only bytes can be made into a module that shares its memory.
  threads = threads > 1 && signature.splits && !isCompiled ? Math.min(threads, mostThreads()) : 1;
  if (worker && !fromNode && !globalThis.Worker) throw new Error("there are no workers here");
  const setup = {
    wasm: isCompiled ? wasm : sourceOf("wasm", wasm, codeOf(own)),
    weights: sourceOf("weights", weights, own.weights),
    script: worker || threads > 1 ? sourceOf("script", script, own.script) : "",
    threads,
  };
  return (worker ? startRemote : start)(signature, setup, { signal, onProgress });
}

/**
 * @param {Own} own
 * @param {Watch} watch
 */
export async function fetchFrom(own, watch = {}) {
  await findNode();
  const [wasm, weights] = await Promise.all([
    read(signature.modules, sourceOf("wasm", undefined, codeOf(own)), { signal: watch.signal }),
    read([signature.weights], sourceOf("weights", undefined, own.weights), watch),
  ]);
  return { wasm, weights };
}
