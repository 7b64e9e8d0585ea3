// The entry of a model whose files lie beside it. Bundlers know this way to name a file, and copy it.
import { fetchFrom, loadFrom } from "./load.js";

/**
 * In development, Vite before 8 moves a package's script to node_modules/.vite/deps/@scope_name.js, without its files.
 * @param {URL} file
 */
function inPackage(file) {
  const [, scope, name] = /\.vite\/deps\/(?:(@[^_]+)_)?(.+?)\.js/.exec(import.meta.url) ?? [];
  return name ? String(file).replace(".vite/deps", scope ? `${scope}/${name}` : name) : file;
}

const own = {
  wasm: () => inPackage(new URL("./model.wasm", import.meta.url)),
  relaxed: () => inPackage(new URL("./model.relaxed.wasm", import.meta.url)),
  weights: () => inPackage(new URL("./weights.bin", import.meta.url)),
  script: () => inPackage(new URL("./worker.js", import.meta.url)),
};

export const load = (/** @type {import("./load.js").Options} */ options) => loadFrom(own, options);
export const fetchFiles = (/** @type {import("./files.js").Watch} */ watch) => fetchFrom(own, watch);
