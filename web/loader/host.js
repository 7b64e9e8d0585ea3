// What differs between Node and a browser.

/**
 * Gives one of Node's modules, in a way that no bundler follows. A browser has no such function.
 * @type {typeof process.getBuiltinModule | undefined}
 */
export let fromNode = globalThis.process?.getBuiltinModule;

/** Node before 20.16 has `fromNode` only after this. */
export async function findNode(name = "node:module") {
  if (fromNode || !globalThis.process?.versions?.node) return;
  fromNode = (await import(/* webpackIgnore: true */ /* @vite-ignore */ name)).createRequire(process.execPath);
}

/**
 * The place on disk that an address means, if it does.
 * @param {string} address
 */
export function pathOf(address) {
  if (!fromNode) return undefined;
  if (address.startsWith("file:")) return fromNode("url").fileURLToPath(address);
  return /^[a-z][\w+.-]+:/i.test(address) ? undefined : fromNode("path").resolve(address);
}

/**
 * An address that means the same in a worker.
 * @param {string} address
 */
export const absolute = (address) =>
  globalThis.location && !fromNode ? new URL(address, globalThis.document?.baseURI ?? location.href).href : address;
