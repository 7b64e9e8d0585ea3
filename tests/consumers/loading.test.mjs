// The options of load, and its errors. test_consumers.py compiles the models beside a copy of this file.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, describe, test } from "node:test";
import { fetchFiles, load } from "./affine/index.js";
import { load as loadCounter } from "./counter/index.js";
import { load as loadInline } from "./inline.mjs";
import { load as loadWide } from "./wide/index.js";

const inputs = { x: { data: Float32Array.of(1, 2), dims: [1, 2] }, shift: { data: Float32Array.of(1), dims: [] } };
const results = { y: { type: "float32", data: Float32Array.of(3, 7), dims: [1, 2] } };
const wide = readFileSync("wide/weights.bin");

const answers = new Map();
const server = createServer((request, response) => answers.get(request.url)(response));
await once(server.listen(0, "127.0.0.1").unref(), "listening");
after(() => server.closeAllConnections());
function served(answer) {
  const path = `/${answers.size}`;
  answers.set(path, typeof answer === "function" ? answer : (response) => response.end(answer));
  return `http://127.0.0.1:${server.address().port}${path}`;
}

for (const worker of [false, true]) {
  describe(worker ? "in a worker" : "in this thread", () => {
    test("files may be paths, URLs or bytes, of any MIME type", async () => {
      const forms = [
        (path) => path,
        (path) => new URL(path, import.meta.url),
        (path) => served((response) => response.setHeader("Content-Type", "text/html").end(readFileSync(path))),
        (path) => Uint8Array.from(readFileSync(path)).buffer,
        (path) => Buffer.concat([Buffer.from("abc"), readFileSync(path)]).subarray(3),
      ];
      const sources = forms.map((form) => ({ wasm: form("affine/model.wasm"), weights: form("affine/weights.bin") }));
      const wasm = new WebAssembly.Module(readFileSync("affine/model.wasm"));
      for (const options of [...sources, { wasm }, await fetchFiles(), { script: readFileSync("wide/worker.js") }]) {
        assert.deepEqual(await (await load({ ...options, worker })).run(inputs), results);
      }
    });

    test("an inline model needs no other file", async () => {
      assert.deepEqual(await (await loadInline({ worker })).run(inputs), results);
    });

    test("a bad file gets its address and the cause", async () => {
      for (const [option, name] of Object.entries({ wasm: "model.wasm", weights: "weights.bin" })) {
        const whole = readFileSync(`wide/${name}`);
        const breakOff = (response) =>
          response.setHeader("Content-Length", whole.length).write(whole.subarray(0, 99), () => response.destroy());
        for (const [answer, message] of [
          [(response) => response.writeHead(404).end("<h1>No</h1>"), /HTTP 404/],
          ["\ufeff\r\n<!DOCTYPE html><title>App</title>", /is an HTML page/],
          ["version https://git-lfs.github.com/spec/v1\n", /Git LFS/],
          ["", /is truncated: it has 0 of/],
          [whole.subarray(0, -1), new RegExp(`is truncated: it has ${whole.length - 1} of ${whole.length} bytes`)],
          [breakOff, /is truncated/],
          [(response) => response.destroy(), /cannot load/],
          [readFileSync(`affine/${name}`), /not the file that was compiled with this model/],
          [Buffer.concat([whole, whole]), /not the file that was compiled with this model/],
        ]) {
          const address = served(answer);
          await assert.rejects(loadWide({ [option]: address, worker, threads: 2 }), (error) => {
            assert.match(error.message, message);
            return error.message.includes(address);
          });
        }
        await assert.rejects(load({ [option]: "absent", worker }), /no such file.*absent/);
        await assert.rejects(load({ [option]: 7, worker }), new RegExp(`${option} must be a URL or bytes`));
      }
      const wasm = new WebAssembly.Module(readFileSync("wide/model.wasm"));
      await assert.rejects(load({ wasm, worker }), /not the one that was compiled/);
    });

    test("progress rises to the size of the weights", async () => {
      let finish;
      const weights = served((response) => {
        response.write(wide.subarray(0, 1000));
        finish = () => response.writableEnded || response.end(wide.subarray(1000));
      });
      const seen = [];
      await loadWide({ weights, worker, onProgress: (progress) => finish(seen.push(progress)) });
      assert.deepEqual(seen[0], { loaded: 1000, total: wide.length });
      assert.deepEqual(seen.at(-1), { loaded: wide.length, total: wide.length });
    });

    test("a signal stops a download that would never end", async () => {
      let closed;
      const weights = served((response) => {
        closed = once(response, "close");
        response.write(wide.subarray(0, 1000));
      });
      const controller = new AbortController();
      const options = { weights, worker, signal: controller.signal, onProgress: () => controller.abort() };
      await assert.rejects(loadWide(options), { name: "AbortError" });
      await closed;
      await assert.rejects(load({ worker, signal: AbortSignal.abort(new Error("mine")) }), /mine/);
    });

    test("outputs go into the caller's arrays", async () => {
      const model = await load({ worker });
      const memory = new Float32Array(5).fill(9);
      const into = { y: { data: memory.subarray(1, 4), dims: [] } };
      assert.equal(await model.run(inputs, into), into);
      assert.deepEqual([[...memory], into.y.dims], [[9, 3, 7, 9, 9], results.y.dims]); // prettier-ignore
      for (const [buffers, message] of [
        [{ y: { data: new Float32Array(1), dims: [] } }, /"y" has 2 elements, and its array has room for 1/],
        [{ y: { data: new Int32Array(2), dims: [] } }, /output "y" is a Int32Array/],
        [{ z: into.y }, /no output "z"; its outputs are "y"/],
      ]) {
        await assert.rejects(async () => model.run(inputs, buffers), message);
      }
    });

    test("an array that is too short changes no state", async () => {
      const counter = await loadCounter({ worker });
      const x = { data: Int32Array.of(5), dims: [] };
      await assert.rejects(async () => counter.run({ x }, { output: { data: new Int32Array(), dims: [] } }), /room/);
      await counter.run({ x }, {});
      assert.deepEqual((await counter.getState()).total.data, Int32Array.of(15));
    });

    test("threads change no result", async () => {
      const x = { data: Float32Array.from({ length: 64 * 512 }, (_, i) => Math.sin(i)), dims: [64, 512] };
      const model = await loadWide({ worker, threads: 2 });
      assert.deepEqual(await model.run({ x }), (await loadWide()).run({ x }));
      model.dispose();
    });
  });
}

test("a worker answers in order, outlives a bad call, and rejects what is pending when it is disposed", async () => {
  const counter = await loadCounter({ worker: true });
  const data = Int32Array.of(1);
  // Like onnxruntime's tensors, this has its data behind a getter of its class.
  const x = Object.assign(Object.create({ data }), { dims: [] });
  const calls = [counter.run({ x }), counter.run({ x: { data: () => 1 } }), counter.run({}), counter.run({ x })];
  data[0] = 100;
  const [first, unsendable, bad, last] = await Promise.allSettled(calls);
  assert.deepEqual([first.value.output.data[0], unsendable.status, last.value.output.data[0]], [11, "rejected", 12]);
  assert.match(bad.reason.message, /input "x" is missing/);
  const saved = await counter.getState();
  await counter.resetState();
  assert.equal((await counter.getState()).total.data[0], 10);
  await counter.setState(saved);
  assert.deepEqual(await counter.getState(), saved);
  const pending = counter.run({ x });
  counter.dispose();
  await assert.rejects(pending, /disposed/);
  await assert.rejects(counter.run({ x }), /disposed/);
  await assert.rejects(load({ worker: true, script: "absent.js" }), /absent\.js/);
});
