// The ES module's API. test_consumers.py compiles the models beside a copy of this file.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { load } from "./affine/index.js";
import { load as loadAwkward } from "./awkward/index.js";
import { load as loadCounter } from "./counter/index.js";

const x = { data: Float32Array.of(1, 2), dims: [1, 2] };
const shift = { type: "float32", data: Float32Array.of(1), dims: [] };
const y = { type: "float32", data: Float32Array.of(3, 7), dims: [1, 2] };

test("results outlive later calls, and memory that grows", async () => {
  const model = await load({ threads: 1 });
  const first = model.run({ x, shift });
  const large = model.run({ x: { data: new Float32Array(2e6).fill(1), dims: [1e6, 2] }, shift });
  assert.deepEqual(large.y.data.slice(-2), Float32Array.of(3, 4));
  assert.deepEqual(first, { y });
});

test("an input may be part of a larger array", async () => {
  const data = Float32Array.of(9, 1, 2, 9).subarray(1, 3);
  assert.deepEqual((await load()).run({ x: { data, dims: [1, 2] }, shift }), { y });
});

test("after each bad call the next is right", async () => {
  const model = await load();
  for (const [feeds, message] of [
    [undefined, /takes an object with "x", "shift"/],
    [{ x }, /input "shift" is missing/],
    [{ x, shift, z: x }, /no input "z"/],
    [{ x: x.data, shift }, /must be \{ data, dims \}/],
    [{ x: { ...x, data: [1, 2] }, shift }, /in a Float32Array/],
    [{ x: { ...x, data: Int32Array.of(1, 2) }, shift }, /is a Int32Array; the model needs float32/],
    [{ x: { ...x, type: "int32" }, shift }, /is int32; the model needs float32/],
    [{ x: { ...x, dims: [2, 2] }, shift }, /has 2 elements, which is not \[2, 2\]/],
    [{ x: { ...x, dims: [-1, -2] }, shift }, /which is not \[-1, -2\]/],
    [{ x: { ...x, dims: [2, 1] }, shift }, /has shape \[2, 1\]; the model needs \[batch, 2\]/],
  ]) {
    assert.throws(() => model.run(feeds), message);
    assert.deepEqual(model.run({ x, shift }), { y });
  }
});

test("a disposed model says so", async () => {
  const model = await load();
  model.dispose();
  assert.throws(() => model.run({ x, shift }), /disposed/);
});

test("names stay text", async () => {
  const results = (await loadAwkward()).run({ [readFileSync("name.txt", "utf8")]: { ...x, dims: [2] } });
  assert.deepEqual(Object.entries(results), [["__proto__", { ...y, data: Float32Array.of(-1, -2), dims: [2] }]]);
});

test("state lasts, and can be read, set and reset", async () => {
  const counter = await loadCounter();
  const add = (number) => counter.run({ x: { data: Int32Array.of(number), dims: [] } }).output.data[0];
  assert.deepEqual([add(1), add(2)], [11, 13]);
  const saved = counter.getState();
  counter.resetState();
  assert.equal(add(0), 10);
  assert.throws(() => counter.setState({ ...saved, other: saved.total }), /no parameter "other"/);
  assert.throws(() => counter.setState({ total: { ...saved.total, dims: [] } }), /parameter "total" has shape \[\]/);
  assert.equal(add(0), 10);
  counter.setState(saved);
  assert.equal(add(4), 17);
});
