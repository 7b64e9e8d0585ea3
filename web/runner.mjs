// Runs a compiled web model in Node for the command line and for Python. native/load/node_model.cpp is the other side.
// Each message is a 32-bit length and that much JSON, followed by the bytes of the tensors that it lists.
import { readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** @typedef {{ type: string, dims: number[], data: ArrayBufferView }} Tensor */
/** @typedef {{ name: string, type: string, array: string, dims: number[], bytes: number }} Header */

/** @param {number} count */
function receive(count) {
  const bytes = new Uint8Array(count);
  for (let done = 0; done < count;) {
    const more = readSync(0, bytes, done, count - done, null);
    if (more === 0) process.exit(0);
    done += more;
  }
  return bytes;
}

/** @param {Uint8Array} bytes */
function send(bytes) {
  for (let done = 0; done < bytes.length;) done += writeSync(1, bytes, done);
}

/** @param {object} message */
function sendMessage(message) {
  const text = Buffer.from(JSON.stringify(message));
  send(new Uint8Array(Uint32Array.of(text.length).buffer));
  send(text);
}

function receiveMessage() {
  return JSON.parse(Buffer.from(receive(new Uint32Array(receive(4).buffer)[0])).toString());
}

/**
 * Milliseconds a call, over `seconds` and after as long again for V8 to optimise.
 * @param {() => void} call
 * @param {number} seconds
 */
function time(call, seconds) {
  const measure = () => {
    const start = performance.now();
    let calls = 0;
    do {
      call();
      calls++;
    } while (performance.now() - start < seconds * 1000);
    return (performance.now() - start) / calls;
  };
  measure();
  return { milliseconds: { type: "float64", dims: [], data: Float64Array.of(measure()) } };
}

/** @param {Record<string, (inputs: object) => Record<string, Tensor> | undefined>} model */
function answer(model) {
  /** @type {{ action: string, tensors: Header[], seconds: number }} */
  const { action, tensors, seconds } = receiveMessage();
  const inputs = Object.fromEntries(
    tensors.map(({ name, type, array, dims, bytes }) => [
      name,
      { type, dims, data: new (Reflect.get(globalThis, array))(receive(bytes).buffer) },
    ]),
  );
  try {
    const results = action === "time" ? time(() => model.run(inputs), seconds) : model[action](inputs);
    const outputs = Object.entries(results ?? {});
    sendMessage({ tensors: outputs.map(([name, { type, dims }]) => ({ name, type, dims })) });
    for (const [, { data }] of outputs) send(new Uint8Array(data.buffer));
  } catch (error) {
    sendMessage({ error: /** @type {Error} */ (error).message });
  }
}

try {
  const { load } = await import(pathToFileURL(join(process.argv[2], "index.js")).href);
  const model = await load({ threads: Number(process.argv[3]) });
  sendMessage({});
  for (;;) answer(model);
} catch (error) {
  sendMessage({ error: /** @type {Error} */ (error).message });
}
