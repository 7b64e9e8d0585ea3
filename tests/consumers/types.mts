// Must pass the type checker, with the marked lines refused.
import { load } from "./affine/index.js";
import type { Outputs } from "./awkward/index.js";

const model = await load();
const x = { data: Float32Array.of(1, 2), dims: [1, 2] };
export const result: Float32Array = model.run({ x, shift: x }).y.data;
export const name: keyof Outputs = "__proto__";
// @ts-expect-error: an input is missing.
model.run({ x });
// @ts-expect-error: the array has the wrong type.
model.run({ x, shift: { data: new Int32Array(1), dims: [] } });
