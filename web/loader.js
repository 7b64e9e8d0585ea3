// A model compiled by Sylvite. This file loads its WebAssembly module and copies tensors in and out.

/**
 * @typedef {keyof typeof TYPES} TypeName
 * @typedef {InstanceType<(typeof TYPES)[TypeName][1]>} Data
 * @typedef {{ type?: string, data: Data, dims: readonly number[] }} Tensor
 * @typedef {{ name: string, type: TypeName }} Port
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {(start: number, bytes: number) => number} reserve
 * @property {() => number} weights
 * @property {() => number} inputs
 * @property {(weightsBytes: number) => number} start
 * @property {(inputs: number, outputs: number, end: number) => number} run
 */

/** @type {{ inputs: Port[], outputs: Port[] }} */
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
  float64: [11, Float64Array],
  uint32: [12, Uint32Array],
  uint64: [13, BigUint64Array],
});

// The module describes a tensor in four words: type, rank, and the addresses of its 64-bit dims and of its data.
const TENSOR_WORDS = 4;
const ALIGNMENT = 64;

const quote = JSON.stringify;
const align = (/** @type {number} */ bytes) => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
const inputNames = new Set(signature.inputs.map(({ name }) => name));
const listInputs = () => [...inputNames].map((name) => quote(name)).join(", ");

/**
 * @param {URL} url
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
async function read(url) {
  if (url.protocol === "file:" && "process" in globalThis) {
    // In a variable, so that bundlers for the browser leave it alone.
    const files = "node:fs/promises";
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ files)).readFile(url);
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: HTTP ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/**
 * Checks what only JavaScript can see. The module checks the shape.
 * @param {Port} port
 * @param {Record<string, Tensor>} feeds
 */
function checkedInput({ name, type }, feeds) {
  const tensor = Object.hasOwn(feeds, name) ? feeds[name] : undefined;
  if (tensor === undefined) throw new Error(`input ${quote(name)} is missing; the model needs ${listInputs()}`);
  if (!ArrayBuffer.isView(tensor?.data) || !Array.isArray(tensor.dims)) {
    throw new TypeError(`input ${quote(name)} must be { data, dims }, with data in a ${TYPES[type][1].name}`);
  }
  // Unlike instanceof, the tag also knows arrays from another frame.
  const array = /** @type {string} */ (tensor.data[Symbol.toStringTag]);
  const needed = TYPES[type][1].name;
  if ((array !== needed && array?.replace("Clamped", "") !== needed) || (tensor.type ?? type) !== type) {
    const given = array === needed ? tensor.type : `a ${array}`;
    throw new TypeError(`input ${quote(name)} is ${given}; the model needs ${type}, in a ${needed}`);
  }
  let length = 1;
  for (const size of tensor.dims) length *= size >>> 0 === size ? size : NaN;
  if (length !== tensor.data.length) {
    throw new RangeError(
      `input ${quote(name)} has ${tensor.data.length} elements, which is not [${tensor.dims.join(", ")}]`,
    );
  }
  return tensor;
}

class Model {
  /** @type {Exports | undefined} */
  #exports;
  #base;
  #bytes = new Uint8Array();
  #words = new Uint32Array();

  /**
   * @param {Exports} exports
   * @param {Uint8Array} weights
   */
  constructor(exports, weights) {
    this.#exports = exports;
    this.#base = exports.inputs() >>> 0;
    this.#reserve(exports, Math.max(this.#base, (exports.weights() >>> 0) + weights.length));
    this.#bytes.set(weights, exports.weights() >>> 0);
    this.#check(exports.start(weights.length));
  }

  /**
   * Growing the memory detaches the views of it.
   * @param {Exports} exports
   */
  #refresh({ memory }) {
    if (this.#bytes.length > 0) return;
    this.#bytes = new Uint8Array(memory.buffer);
    this.#words = new Uint32Array(memory.buffer);
  }

  /**
   * @param {Exports} exports
   * @param {number} end
   */
  #reserve(exports, end) {
    if (end > this.#bytes.length && !exports.reserve(1, end)) throw new RangeError("out of memory");
    this.#refresh(exports);
  }

  /** @param {number} message The address of a failure's text, or 0. */
  #check(message) {
    if (message) throw new Error(new TextDecoder().decode(this.#bytes.slice(message, this.#bytes.indexOf(0, message))));
  }

  /** @param {Record<string, Tensor>} feeds */
  run(feeds) {
    const exports = this.#exports;
    if (!exports) throw new Error("the model has been disposed");
    if (typeof feeds !== "object" || feeds === null) throw new TypeError(`run takes an object with ${listInputs()}`);
    for (const name of Object.keys(feeds)) {
      if (!inputNames.has(name))
        throw new Error(`the model has no input ${quote(name)}; its inputs are ${listInputs()}`);
    }
    const outputs = this.#base + signature.inputs.length * TENSOR_WORDS * 4;
    let end = align(outputs + signature.outputs.length * TENSOR_WORDS * 4);
    let word = this.#base / 4;
    for (const port of signature.inputs) {
      const { data, dims } = checkedInput(port, feeds);
      const sizes = end;
      const start = align(sizes + dims.length * 8);
      end = align(start + data.byteLength);
      this.#reserve(exports, end);
      const words = this.#words;
      words[word++] = TYPES[port.type][0];
      words[word++] = dims.length;
      words[word++] = sizes;
      words[word++] = start;
      for (let axis = 0; axis < dims.length; axis++) {
        words[sizes / 4 + 2 * axis] = dims[axis];
        words[sizes / 4 + 2 * axis + 1] = 0;
      }
      this.#bytes.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), start);
    }
    this.#reserve(exports, end);

    const message = exports.run(this.#base, outputs, end);
    this.#refresh(exports);
    this.#check(message);
    return Object.fromEntries(
      signature.outputs.map((port, i) => [port.name, this.#output(port, outputs / 4 + i * TENSOR_WORDS)]),
    );
  }

  /**
   * @param {Port} port
   * @param {number} word
   */
  #output({ type }, word) {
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
    this.#exports = undefined;
    this.#bytes = new Uint8Array();
    this.#words = new Uint32Array();
  }
}

/** @param {{ threads?: number }} [options] */
export async function load({ threads = 1 } = {}) {
  if (!Number.isInteger(threads) || threads < 1) throw new RangeError(`threads must be 1 or more, not ${threads}`);
  const imports = { env: { sylvite_now: () => performance.now() } };
  const [{ instance }, weights] = await Promise.all([
    read(new URL("model.wasm", import.meta.url)).then((code) => WebAssembly.instantiate(code, imports)),
    read(new URL("weights.bin", import.meta.url)),
  ]);
  return new Model(/** @type {Exports} */ (/** @type {unknown} */ (instance.exports)), weights);
}
