// Calls a function in a worker. Both sides are here.

/**
 * One call at a time.
 * @param {Worker} worker
 * @param {unknown} request
 * @returns {Promise<any>}
 */
export const ask = (worker, request) =>
  new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => ("error" in data ? reject(new Error(data.error)) : resolve(data.result));
    worker.onerror = ({ message }) => reject(new Error(message ?? "The worker cannot start."));
    worker.postMessage(request);
  });

/** @param {(request: any) => Promise<unknown>} work */
export function answer(work) {
  globalThis.onmessage = ({ data }) =>
    work(data).then(
      (result) => postMessage({ result }),
      (error) => postMessage({ error: error.message ?? String(error) }),
    );
}
