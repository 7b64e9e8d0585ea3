// Starts worker.js, in Node or in a browser.
import { fromNode, pathOf } from "./host.js";

/**
 * @import { Source } from "./files.js"
 * @typedef {{ postMessage(message: object): void, terminate(): unknown, ref?(): void, unref?(): void }} Thread
 */

/**
 * @param {Source} source
 * @param {(message: any) => void} onMessage
 * @param {(error: Error) => void} onError
 * @returns {Promise<Thread>}
 */
export async function startWorker(source, onMessage, onError) {
  const isAddress = typeof source === "string";
  if (fromNode) {
    // Left to itself, a worker would take the program's options, and make its standard output non-blocking.
    const options = { execArgv: [], stdout: true, stderr: true, eval: !isAddress };
    const script = isAddress ? (pathOf(source) ?? source) : new TextDecoder().decode(source);
    return new (fromNode("worker_threads").Worker)(script, options).on("message", onMessage).on("error", onError);
  }
  // A worker's script must have the page's origin, as a blob does.
  const address =
    isAddress && new URL(source).origin === origin
      ? source
      : URL.createObjectURL(
          new Blob([isAddress ? await (await fetch(source)).blob() : source], { type: "text/javascript" }),
        );
  const worker = new Worker(address, { type: "module" });
  if (address !== source) worker.addEventListener("message", () => URL.revokeObjectURL(address), { once: true });
  worker.onmessage = ({ data }) => onMessage(data);
  worker.onerror = ({ message }) => {
    const cause = message ?? "it is missing, is not served as JavaScript, or is against the page's policy";
    onError(new Error(`cannot start ${isAddress ? source : address}: ${cause}`));
  };
  return worker;
}

/** The most threads that can share memory here. */
export function mostThreads() {
  if (fromNode) return fromNode("os").availableParallelism();
  return globalThis.crossOriginIsolated && globalThis.Worker ? navigator.hardwareConcurrency : 1;
}

/**
 * One of a model's threads, once it is ready, or nothing if the page does not allow it.
 * @param {Source} source
 * @param {object} message
 * @returns {Promise<Thread | undefined>}
 */
export const startThread = (source, message) =>
  new Promise((resolve) => {
    const refuse = () => resolve(undefined);
    const starting = startWorker(source, () => resolve(starting), refuse);
    starting.then((worker) => worker.postMessage(message)).catch(refuse);
  });
