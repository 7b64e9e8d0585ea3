// A model compiled by Sylvite. This file loads its WebAssembly module and copies tensors in and out.

/**
 * @typedef {keyof typeof TYPES} TypeName
 * @typedef {InstanceType<(typeof TYPES)[TypeName][1]>} Data
 * @typedef {{ type?: string, data: Data, dims: readonly number[] }} Tensor
 * @typedef {{ name: string, type: TypeName }} Port
 * @typedef {object} Exports
 * @property {(start: number, bytes: number) => number} reserve
 * @property {() => number} weights
 * @property {() => number} inputs
 * @property {(weightsBytes: number, workers: number) => number} start
 * @property {(inputs: number, outputs: number, end: number) => number} run
 * @property {(index: number, value: number) => number} getState
 * @property {(index: number, value: number) => number} setState
 * @property {() => void} resetState
 * @property {() => void} dismiss
 * @typedef {{ postMessage(message: object): void, terminate(): unknown }} Thread
 */

/**
 * @type {{ inputs: Port[], outputs: Port[], parameters: Port[], codeBytes: number, weightsBytes: number,
 *   hasRelaxed: boolean, splits: boolean }}
 */
const signature = JSON.parse("SYLVITE_SIGNATURE");

// Each type's number in the module, and its array.
const TYPES = /** @type {const} */ ({
  float32: [1, Float32Array],
  uint8: [2, Uint8Array],
  int8: [3, Int8Array],
  uint16: [4, Uint16Array],
  int16: [5, Int16Array],
  int32: [6, Int32Array],
  int64: [7, BigInt64Array],
  bool: [9, Uint8Array],
  float16: [10, Uint16Array],
  float64: [11, Float64Array],
  uint32: [12, Uint32Array],
  uint64: [13, BigUint64Array],
  bfloat16: [16, Uint16Array],
});

/** @type {Partial<Record<TypeName, string>>} */
const ALSO_TAKEN = { uint8: "Uint8ClampedArray", float16: "Float16Array" };

// The module describes a tensor in four words: type, rank, and the addresses of its 64-bit dims and of its data.
const TENSOR_BYTES = 16;
const ALIGNMENT = 64;
// A page of memory, which is also the size of a stack.
const PAGE_BYTES = 65536;
const MOST_PAGES = 65535;
const IN_NODE = "process" in globalThis;

// A module whose "p" takes the relaxed dot product of four bytes of -128 with four of 255. Processors differ in it.
const PROBE = "AGFzbQEAAAABBQFgAAF/AwIBAAcFAQFwAAAKFwEVAEGAf/0PQX/9D0EA/Q/9kwL9GwAL";

const quote = JSON.stringify;
const align = (/** @type {number} */ bytes) => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
const list = (/** @type {Port[]} */ ports) => ports.map(({ name }) => quote(name)).join(", ");
const inputNames = new Set(signature.inputs.map(({ name }) => name));

// With its name in a variable, bundlers for the browser leave a module of Node's alone.
const fromNode = (/** @type {string} */ name) => import(/* webpackIgnore: true */ /* @vite-ignore */ `node:${name}`);

/**
 * Starts a download. The function that it gives reads that into place, and says how long the file is.
 * @param {URL} url
 * @returns {Promise<(place: Uint8Array) => Promise<number>>}
 */
async function open(url) {
  if (url.protocol === "file:" && IN_NODE) {
    const files = await fromNode("fs/promises");
    const { size } = await files.stat(url);
    return async (place) => {
      const file = await files.open(url);
      await file.read(place).finally(() => file.close());
      return size;
    };
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: HTTP ${response.status}`);
  return async (place) => {
    let length = 0;
    for (let reader = response.body?.getReader(), part; (part = (await reader?.read())?.value); length += part.length) {
      if (length + part.length <= place.length) place.set(part, length);
    }
    return length;
  };
}

function hasExactByteDot() {
  const bytes = Uint8Array.from(atob(PROBE), (character) => character.charCodeAt(0));
  if (!WebAssembly.validate(bytes)) return false;
  return (
    /** @type {() => number} */ (new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.p)() === 4 * -128 * 255
  );
}

/** @param {boolean} shared */
async function compile(shared) {
  const isRelaxed = signature.hasRelaxed && hasExactByteDot();
  const read = await open(
    isRelaxed ? new URL("model.relaxed.wasm", import.meta.url) : new URL("model.wasm", import.meta.url),
  );
  const place = new Uint8Array(signature.codeBytes);
  const code = place.subarray(0, await read(place));
  // One module serves both kinds of memory but for a flag in its import.
  const memoryImport = "\x06memory\x02";
  if (shared) code[new TextDecoder("latin1").decode(code).indexOf(memoryImport) + memoryImport.length] |= 2;
  return WebAssembly.compile(code);
}

/**
 * Gives nothing if the page does not allow the worker.
 * @param {object} message
 * @returns {Promise<Thread | undefined>}
 */
async function startThread(message) {
  if (IN_NODE) {
    // Left to itself, a worker would take the program's options, and make its standard output non-blocking.
    const options = { execArgv: [], stdout: true, stderr: true };
    const worker = new (await fromNode("worker_threads")).Worker(new URL("worker.js", import.meta.url), options);
    worker.postMessage(message);
    await (await fromNode("events")).once(worker, "message");
    worker.unref();
    return worker;
  }
  return new Promise((resolve) => {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = () => resolve(worker);
    worker.onerror = () => resolve(undefined);
    worker.postMessage(message);
  }).catch(() => undefined);
}

/** @param {number} threads */
async function usableThreads(threads) {
  if (threads === 1 || !signature.splits) return 1;
  if (IN_NODE) return Math.min(threads, (await fromNode("os")).availableParallelism());
  return globalThis.crossOriginIsolated && "Worker" in globalThis
    ? Math.min(threads, navigator.hardwareConcurrency)
    : 1;
}

/**
 * Checks what only JavaScript can see. The module checks the shape.
 * @param {string} role
 * @param {Port} port
 * @param {Tensor} tensor
 */
function checkTensor(role, { name, type }, tensor) {
  const needed = TYPES[type][1].name;
  if (!ArrayBuffer.isView(tensor?.data) || !Array.isArray(tensor.dims)) {
    throw new TypeError(`${role} ${quote(name)} must be { data, dims }, with data in a ${needed}`);
  }
  // Unlike instanceof, the tag also knows arrays from another frame.
  const array = String(tensor.data[Symbol.toStringTag]);
  if ((array !== needed && array !== ALSO_TAKEN[type]) || (tensor.type ?? type) !== type) {
    const given = array === needed ? tensor.type : `a ${array}`;
    throw new TypeError(`${role} ${quote(name)} is ${given}; the model needs ${type}, in a ${needed}`);
  }
  let length = 1;
  for (const size of tensor.dims) length *= size >>> 0 === size ? size : NaN;
  if (length !== tensor.data.length) {
    const shape = `[${tensor.dims.join(", ")}]`;
    throw new RangeError(`${role} ${quote(name)} has ${tensor.data.length} elements, which is not ${shape}`);
  }
}

class Model {
  /** @type {Exports | undefined} */
  #exports;
  /** @type {WebAssembly.Memory | undefined} */
  #memory;
  /** @type {Thread[]} */
  #workers = [];
  #base = 0;
  #bytes = new Uint8Array();
  #words = new Uint32Array();

  /** @param {number} threads */
  static async load(threads) {
    const shared = threads > 1;
    const [module, readWeights] = await Promise.all([compile(shared), open(new URL("weights.bin", import.meta.url))]);
    // The stack, the module's data and the weights.
    const initial = Math.ceil((signature.codeBytes + signature.weightsBytes) / PAGE_BYTES) + 2;
    const memory = new WebAssembly.Memory({ initial, maximum: MOST_PAGES, shared });
    const instance = await WebAssembly.instantiate(module, { env: { memory, sylvite_now: () => performance.now() } });
    const exports = /** @type {Exports} */ (/** @type {unknown} */ (instance.exports));
    const model = new Model();
    model.#exports = exports;
    model.#memory = memory;
    model.#base = exports.inputs() >>> 0;
    const stacks = Array.from({ length: threads - 1 }, () => (model.#base += PAGE_BYTES));
    model.#reserve(exports, model.#base);
    try {
      // Each instance writes the module's data again, so all must exist before the model starts.
      const starting = Promise.all(stacks.map((stack) => startThread({ module, memory, stack })));
      const start = exports.weights() >>> 0;
      const length = await readWeights(model.#bytes.subarray(start, start + signature.weightsBytes)).finally(
        async () => {
          model.#workers = (await starting).filter((worker) => worker !== undefined);
        },
      );
      model.#check(exports.start(length, model.#workers.length));
    } catch (error) {
      model.dispose();
      throw error;
    }
    return model;
  }

  /** Growing the memory detaches the views of it or, if it is shared, leaves them short. */
  #refresh() {
    if (!this.#memory || (this.#bytes.length > 0 && this.#bytes.buffer instanceof ArrayBuffer)) return;
    const { buffer } = this.#memory;
    if (buffer === this.#bytes.buffer) return;
    this.#bytes = new Uint8Array(buffer);
    this.#words = new Uint32Array(buffer);
  }

  /**
   * @param {Exports} exports
   * @param {number} end
   */
  #reserve(exports, end) {
    if (end <= this.#bytes.length) return;
    if (!exports.reserve(1, end)) throw new RangeError("out of memory");
    this.#refresh();
  }

  /** @param {number} message The address of a failure's text, or 0. */
  #check(message) {
    if (message) throw new Error(new TextDecoder().decode(this.#bytes.slice(message, this.#bytes.indexOf(0, message))));
  }

  #live() {
    if (!this.#exports) throw new Error("the model has been disposed");
    return this.#exports;
  }

  /**
   * Describes a tensor at `address` and copies it to `free`. Gives the end of the copy.
   * @param {Port} port
   * @param {Tensor} tensor
   * @param {number} address
   * @param {number} free
   */
  #write({ type }, { data, dims }, address, free) {
    const start = align(free + dims.length * 8);
    const end = align(start + data.byteLength);
    this.#reserve(this.#live(), end);
    const words = this.#words;
    words[address / 4] = TYPES[type][0];
    words[address / 4 + 1] = dims.length;
    words[address / 4 + 2] = free;
    words[address / 4 + 3] = start;
    for (let axis = 0; axis < dims.length; axis++) {
      words[free / 4 + 2 * axis] = dims[axis];
      words[free / 4 + 2 * axis + 1] = 0;
    }
    this.#bytes.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), start);
    return end;
  }

  /** @param {Record<string, Tensor>} feeds */
  run(feeds) {
    const exports = this.#live();
    const { inputs, outputs } = signature;
    if (typeof feeds !== "object" || feeds === null) throw new TypeError(`run takes an object with ${list(inputs)}`);
    for (const name of Object.keys(feeds)) {
      if (!inputNames.has(name))
        throw new Error(`the model has no input ${quote(name)}; its inputs are ${list(inputs)}`);
    }
    const results = this.#base + inputs.length * TENSOR_BYTES;
    let end = align(results + outputs.length * TENSOR_BYTES);
    this.#reserve(exports, end);
    inputs.forEach((port, i) => {
      if (!Object.hasOwn(feeds, port.name))
        throw new Error(`input ${quote(port.name)} is missing; the model needs ${list(inputs)}`);
      checkTensor("input", port, feeds[port.name]);
      end = this.#write(port, feeds[port.name], this.#base + i * TENSOR_BYTES, end);
    });

    const message = exports.run(this.#base, results, end);
    this.#refresh();
    this.#check(message);
    return Object.fromEntries(outputs.map((port, i) => [port.name, this.#read(port, results + i * TENSOR_BYTES)]));
  }

  getState() {
    const exports = this.#live();
    this.#reserve(exports, this.#base + TENSOR_BYTES);
    const entries = signature.parameters.map((port, i) => {
      this.#check(exports.getState(i, this.#base));
      return /** @type {const} */ ([port.name, this.#read(port, this.#base)]);
    });
    return Object.fromEntries(entries);
  }

  /** @param {Record<string, Tensor>} state */
  setState(state) {
    const set = (/** @type {[string, Tensor]} */ [name, tensor]) => {
      const { parameters } = signature;
      const index = parameters.findIndex((port) => port.name === name);
      if (index < 0) throw new Error(`the model has no parameter ${quote(name)}; its state is [${list(parameters)}]`);
      checkTensor("parameter", parameters[index], tensor);
      this.#write(parameters[index], tensor, this.#base, this.#base + ALIGNMENT);
      this.#check(this.#live().setState(index, this.#base));
    };
    const before = this.getState();
    try {
      Object.entries(state).forEach(set);
    } catch (error) {
      Object.entries(before).forEach(set);
      throw error;
    }
  }

  resetState() {
    this.#live().resetState();
  }

  /**
   * @param {Port} port
   * @param {number} address
   */
  #read({ type }, address) {
    const word = address / 4;
    const words = this.#words;
    const dims = [];
    let length = 1;
    for (let axis = 0; axis < words[word + 1]; axis++) {
      dims.push(words[words[word + 2] / 4 + 2 * axis]);
      length *= dims[axis];
    }
    return { type, data: new TYPES[type][1](words.buffer, words[word + 3], length).slice(), dims };
  }

  dispose() {
    this.#exports?.dismiss();
    for (const worker of this.#workers.splice(0)) worker.terminate();
    this.#exports = this.#memory = undefined;
    this.#bytes = new Uint8Array();
    this.#words = new Uint32Array();
  }
}

/** @param {{ threads?: number }} [options] */
export async function load({ threads = 1 } = {}) {
  if (!Number.isInteger(threads) || threads < 1) throw new RangeError(`threads must be 1 or more, not ${threads}`);
  return Model.load(await usableThreads(threads));
}
