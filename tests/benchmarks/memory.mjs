// Prints the bytes of a web model's memory: its peak, and its size after the first call and after the last.
// footprint.py gives the arguments.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, calls, ...words] = process.argv.slice(2);
let memory;
WebAssembly.Memory = class extends WebAssembly.Memory {
  constructor(limits) {
    memory = super(limits);
  }
};
const model = await (await import(pathToFileURL(`${folder}/index.js`))).load();
const inputs = {};
for (const { name } of JSON.parse(readFileSync(`${folder}/model.json`)).inputs) {
  const Elements = { 1: Float32Array, 7: BigInt64Array }[words.shift()];
  const dims = words.splice(0, Number(words.shift())).map(Number);
  inputs[name] = { dims, data: new Elements(Uint8Array.from(readFileSync(words.shift())).buffer) };
}
const [first, last] = [1, Number(calls)].map((count) => {
  for (let call = 0; call < count; call++) model.run(inputs);
  return memory.buffer.byteLength;
});
console.log(`${last} ${first} ${last}`);
