// Must pass the type checker, with the marked lines refused.
import { fetchFiles, load } from "./affine/index.js";
import type { Outputs } from "./awkward/index.js";

const model = await load();
const x = { data: Float32Array.of(1, 2), dims: [1, 2] };
export const result: Float32Array = model.run({ x, shift: x }).y.data;
export const name: keyof Outputs = "__proto__";
// @ts-expect-error: an input is missing.
model.run({ x });
// @ts-expect-error: the array has the wrong type.
model.run({ x, shift: { data: new Int32Array(1), dims: [] } });

export const same: Float32Array = model.run({ x, shift: x }, { y: x }).y.data;
// @ts-expect-error: there is no such output.
model.run({ x, shift: x }, { z: x });
const remote = await load({ worker: true, ...(await fetchFiles()), onProgress: ({ loaded, total }) => loaded / total });
export const later: Float32Array = (await remote.run({ x, shift: x })).y.data;
// @ts-expect-error: a worker's result is a promise.
remote.run({ x, shift: x }).y;
