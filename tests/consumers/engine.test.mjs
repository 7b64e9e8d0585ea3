// The Emscripten engine's JavaScript library. test_emscripten.py puts it beside a copy of this file.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "./engine/index.js";

const engine = await load();
const graphOf = (...lines) => engine.read(`sylvite 1\ngraph (%x: float32[n]) {\n${lines.join("\n")}\nyield(%y) }`);
const x = { data: Float32Array.of(9, 1, -2).subarray(1), dims: [2] };

test("text is read with a byte order mark and CRLF, prints back, and evaluates", () => {
  const text = graphOf("%y = cast(%x, int64)").text();
  const graph = engine.read(new TextEncoder().encode(`\ufeff${text.replaceAll("\n", "\r\n")}`));
  assert.equal(graph.text(), text);
  assert.deepEqual(graph.outline().inputs, [{ name: "x", type: "float32", dims: ["n"] }]);
  assert.deepEqual(graph.evaluate({ x }), { y: { type: "int64", data: BigInt64Array.of(1n, -2n), dims: [2] } });
  assert.throws(() => graph.evaluate({}), /input "x" is missing/);
  assert.throws(() => graph.evaluate({ x: { ...x, dims: [3] } }), /has 2 elements/);
  assert.throws(() => graph.evaluate({ x: { ...x, dims: [1, 2] } }), /input "x"/);
  graph.dispose();
  assert.throws(() => graph.text(), /disposed/);
});

test("a rule's text reads as algebra", () => {
  const graph = graphOf("%y = abs(%x)");
  for (const [target, expected] of [
    ["1 - x - 2 * x / 4", [-0.5, 4]],
    ["-(x + 1) * -2", [4, -2]],
    ["minimum(x, 5e-1)  # A comment.", [0.5, -2]],
  ]) {
    const [{ pass, graph: after }] = graph.passes(`\r\n# First.\r\nabs(x) = ${target}\r\n`);
    assert.deepEqual([pass, [...after.evaluate({ x }).y.data]], ["rules", expected]);
  }
});

test("a bad rule gets its line and the cause", () => {
  const graph = graphOf("%y = abs(%x)");
  for (const [rule, message] of [
    ["abs(x)", 'expected "="'],
    ["abs(x) = z", "z is not on the left side"],
    ["abs(x) = ReLU(x)", "ReLU is not a scalar function"],
    ["relu(x) = x", "there is no function relu"],
    ["abs(x, x) = x", "abs takes 1 operand"],
    ["abs(x) = x x", "expected the end of the line"],
    [`${"(".repeat(100_000)}x`, "a side of a rule has at most 32 parts"],
    ["abs(x) = less(x, 0)", ".*it changes float32"],
  ]) {
    assert.throws(() => graph.passes(`\n${rule}`), new RegExp(`rule "line 2": ${message}`));
  }
});

test("a plan says what is fused", () => {
  const lines = ["%a = exp(%x)", "%b = tanh(%a)", "%y = concat(%b, %b, axes=[0])"];
  const { nodes } = graphOf(...lines).plan().outline.body;
  const groups = Object.fromEntries(nodes.map(({ kind, group }) => [kind, group]));
  assert.deepEqual(groups, { argument: undefined, exp: 0, tanh: 0, concat: undefined });
});

test("errors do not use up the stack", () => {
  for (let i = 0; i < 20_000; i++) assert.throws(() => engine.read("sylvite 1 graph {"), /line 1/);
  assert.deepEqual([...graphOf("%y = abs(%x)").evaluate({ x }).y.data], [1, 2]);
});
