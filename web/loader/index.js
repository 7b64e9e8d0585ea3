// The entry of a model whose files lie beside it. Bundlers know this way to name a file, and copy it.
import { fetchFrom, loadFrom } from "./load.js";

const own = {
  wasm: () => new URL("./model.wasm", import.meta.url),
  relaxed: () => new URL("./model.relaxed.wasm", import.meta.url),
  weights: () => new URL("./weights.bin", import.meta.url),
  script: () => new URL("./worker.js", import.meta.url),
};

export const load = (/** @type {import("./load.js").Options} */ options) => loadFrom(own, options);
export const fetchFiles = (/** @type {import("./files.js").Watch} */ watch) => fetchFrom(own, watch);
