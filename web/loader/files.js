// Reads a model's files straight into place, and says what is wrong with one that is not what was compiled.
import { fromNode, pathOf } from "./host.js";

/**
 * @import { Port } from "./tensors.js"
 * @typedef {{ name: string, bytes: number, mark: string }} File The mark is in its first bytes, and in no other build's.
 * @typedef {{ inputs: Port[], outputs: Port[], parameters: Port[], modules: File[], weights: File, splits: boolean,
 *   leastWeight: number }} Signature
 * @typedef {string | Uint8Array<ArrayBuffer>} Source An address, or the bytes.
 * @typedef {{ signal?: AbortSignal, onProgress?: (progress: { loaded: number, total: number }) => void }} Watch
 * @typedef {(loaded: number) => void} Report
 */

const HEADER_BYTES = 64;
// A part of a download stays in the processor's cache on its way through. A disk needs no such stop.
const DOWNLOAD_PART_BYTES = 1 << 18;
const DISK_PART_BYTES = 1 << 24;

/**
 * @param {import("node:fs/promises").FileHandle} file
 * @param {Uint8Array} place
 * @param {Report} report
 */
async function readFile(file, place, report) {
  try {
    for (let loaded = 0, more = 1; more > 0 && loaded < place.length; report((loaded += more))) {
      more = (await file.read(place, loaded, Math.min(DISK_PART_BYTES, place.length - loaded))).bytesRead;
    }
    return (await file.stat()).size;
  } finally {
    await file.close();
  }
}

/**
 * A reader that fills one buffer again and again saves a page fault for each 4 KB. Safari's streams have none.
 * @param {ReadableStream} body
 * @returns {ReadableStreamBYOBReader}
 */
function readerOf(body) {
  try {
    return body.getReader({ mode: "byob" });
  } catch {
    // This one ignores the buffer that it is given.
    return /** @type {never} */ (body.getReader());
  }
}

/**
 * @param {string} address
 * @param {Uint8Array} place
 * @param {Report} report
 * @param {AbortSignal} [signal]
 */
async function download(address, place, report, signal) {
  const { ok, status, body } = await fetch(address, { signal }).catch((cause) => {
    throw new Error(`cannot load ${address}: ${cause.message}`, { cause });
  });
  const reader = body && readerOf(body);
  try {
    if (!ok) throw new Error(`cannot load ${address}: HTTP ${status}`);
    let loaded = 0;
    for (let buffer = new Uint8Array(DOWNLOAD_PART_BYTES); loaded <= place.length;) {
      // A connection that breaks leaves the file short, which the caller reports.
      const { value, done } = (await reader?.read(buffer).catch(() => {})) ?? {};
      if (done || !value) break;
      place.set(value.subarray(0, place.length - loaded), loaded);
      report((loaded += value.length));
      buffer = new Uint8Array(value.buffer);
    }
    return loaded;
  } finally {
    reader?.cancel().catch(() => {});
  }
}

/**
 * Gives the source's length, which may be more than its place holds.
 * @param {Source} source
 * @param {Uint8Array} place
 * @param {Report} report
 * @param {AbortSignal} [signal]
 */
async function transfer(source, place, report, signal) {
  if (typeof source === "string") {
    const path = pathOf(source);
    if (path && fromNode) return readFile(await fromNode("fs/promises").open(path), place, report);
    return download(source, place, report, signal);
  }
  place.set(source.subarray(0, place.length));
  report(source.length);
  return source.length;
}

export const mostBytes = (/** @type {File[]} */ files) => Math.max(...files.map(({ bytes }) => bytes));

/**
 * Reads a source that must be one of `files`, and gives its bytes.
 * @param {File[]} files
 * @param {Source} source
 * @param {Watch} watch
 */
export async function read(files, source, watch, place = new Uint8Array(mostBytes(files))) {
  const { signal } = watch;
  const total = place.length;
  /** @type {Report} */
  const report = (loaded) => {
    signal?.throwIfAborted();
    watch.onProgress?.({ loaded: Math.min(loaded, total), total });
  };
  const length = await transfer(source, place, report, signal).finally(() => signal?.throwIfAborted());

  const start = String.fromCharCode(...place.subarray(0, Math.min(length, HEADER_BYTES)));
  const file = files.find(({ mark }) => start.includes(mark));
  if (length === file?.bytes) return place.subarray(0, length);
  const { name, bytes } = file ?? files[0];
  let fault = "is not the file that was compiled with this model; deploy all files from one build, past any cache";
  if (/^\W*<[!a-z]/i.test(start)) fault = `is an HTML page, as for a 404; the server has no ${name} there`;
  else if (start.includes("git-lfs")) fault = "is a Git LFS pointer; run `git lfs pull`";
  else if (length < (file ? bytes : HEADER_BYTES)) fault = `is truncated: it has ${length} of ${bytes} bytes`;
  throw new Error(`${typeof source === "string" ? source : name} ${fault}`);
}
