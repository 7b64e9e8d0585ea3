// The entry of a model that holds its files. A worklet has no atob, so the decoder comes along.
import { toByteArray } from "base64-js";
import { fetchFrom, loadFrom } from "./load.js";

const own = {
  wasm: () => toByteArray("SYLVITE_WASM"),
  relaxed: () => toByteArray("SYLVITE_RELAXED"),
  weights: () => toByteArray("SYLVITE_WEIGHTS"),
  script: () => toByteArray("SYLVITE_SCRIPT"),
};

export const load = (/** @type {import("./load.js").Options} */ options) => loadFrom(own, options);
export const fetchFiles = (/** @type {import("./files.js").Watch} */ watch) => fetchFrom(own, watch);
