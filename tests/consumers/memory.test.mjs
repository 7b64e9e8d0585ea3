// What a model leaves behind. Node must run this with --expose-gc, beside the models that test_consumers.py compiles.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { GCProfiler, getHeapStatistics } from "node:v8";
import { load } from "./affine/index.js";
import { load as loadWide } from "./wide/index.js";

const CALLS = 20_000;

function garbageOf(call) {
  for (let i = 0; i < CALLS; i++) call();
  const profiler = new GCProfiler();
  const before = getHeapStatistics().used_heap_size;
  profiler.start();
  for (let i = 0; i < CALLS; i++) call();
  const used = (moment) => moment.heapStatistics.usedHeapSize;
  const collected = profiler.stop().statistics.reduce((sum, each) => sum + used(each.beforeGC) - used(each.afterGC), 0);
  return (getHeapStatistics().used_heap_size - before + collected) / CALLS;
}

test("a call into the caller's arrays allocates nothing", async () => {
  const model = await load();
  const inputs = { x: { data: Float32Array.of(1, 2), dims: [1, 2] }, shift: { data: Float32Array.of(1), dims: [] } };
  const into = model.run(inputs);
  // The smallest object has 12 bytes, so less than that is the measurement's own.
  const bytes = garbageOf(() => model.run(inputs, into));
  assert.ok(bytes < 12, `${bytes} bytes a call`);
  assert.ok(garbageOf(() => model.run(inputs)) > 100);
});

for (const options of [{}, { threads: 2 }, { worker: true }]) {
  test(`loading and disposing 200 times with ${JSON.stringify(options)} does not grow memory`, async () => {
    const x = { data: new Float32Array(512), dims: [1, 512] };
    const kept = [];
    async function megabytesAfter(count) {
      for (let i = 0; i < count; i++) {
        kept.push(await loadWide(options));
        await kept.at(-1).run({ x });
        kept.at(-1).dispose();
      }
      for (let i = 0; i < 3; i++) await setTimeout(50, globalThis.gc());
      return process.memoryUsage.rss() / 1e6;
    }
    const before = await megabytesAfter(20);
    const growth = (await megabytesAfter(200)) - before;
    // Each model that stayed would hold 2 MB.
    assert.ok(growth < 40, `${growth} MB`);
  });
}
