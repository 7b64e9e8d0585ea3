// A model in this thread: copies tensors in and out of its module's memory. engine/runtime/web.c is the other side.
// A call that is given its outputs must leave no garbage, so that path has no closure, iterator or fresh view.
import { TYPES, checkNames, checkTensor, checkType, kindOf, list, quote } from "./tensors.js";

/**
 * @import { Data, Port, Tensor, Tensors } from "./tensors.js"
 * @import { Signature } from "./files.js"
 * @typedef {object} Exports
 * @property {(start: number, bytes: number) => number} reserve
 * @property {(weights: number) => number} inputs
 * @property {(weights: number, workers: number) => number} start
 * @property {(inputs: number, outputs: number, rooms: number, end: number) => number} run
 * @property {(index: number, value: number) => number} getState
 * @property {(index: number, value: number) => number} setState
 * @property {() => void} resetState
 * @property {() => void} warm
 * @property {() => void} dismiss
 * @typedef {{ memory: WebAssembly.Memory, exports: Exports, workers: { terminate(): unknown }[] }} Instance
 */

export const DISPOSED = "the model has been disposed";

// The module describes a tensor in four words: type, rank, and the addresses of its 64-bit dims and of its data.
const TENSOR_BYTES = 16;
const ALIGNMENT = 64;
// What `run` gives in place of a message when an output has too little room. That room is then negative.
const NO_ROOM = 1;
const ANY_ROOM = 2 ** 31 - 1;

const align = (/** @type {number} */ bytes) => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

export class Model {
  #signature;
  /** @type {Instance | undefined} */
  #instance;
  #base;
  #bytes = new Uint8Array();
  #words = new Uint32Array();
  /** @type {Record<string, Data>} All of the memory, as each kind of array that has been used. */
  #heaps = {};
  /** @type {Data[]} Where each output was last. */
  #views = [];

  /**
   * @param {Signature} signature
   * @param {Instance} instance
   * @param {number} weights Where they are in its memory.
   */
  constructor(signature, instance, weights) {
    this.#signature = signature;
    this.#instance = instance;
    this.#base = instance.exports.inputs(weights) >>> 0;
    this.#reserve(this.#base);
    this.#check(instance.exports.start(weights, instance.workers.length));
  }

  #live() {
    if (!this.#instance) throw new Error(DISPOSED);
    return this.#instance.exports;
  }

  /** Growing the memory detaches the views of it or, if it is shared, leaves them short. */
  #refresh() {
    const buffer = this.#instance?.memory.buffer ?? new ArrayBuffer(0);
    if (buffer === this.#bytes.buffer) return;
    this.#bytes = new Uint8Array(buffer);
    this.#words = new Uint32Array(buffer);
    this.#heaps = {};
    this.#views = [];
  }

  /** @param {number} end */
  #reserve(end) {
    if (end <= this.#bytes.length) return;
    if (!this.#live().reserve(1, end)) throw new RangeError("out of memory");
    this.#refresh();
  }

  /** @param {number} message The address of a failure's text, or 0. */
  #check(message) {
    if (!message) return;
    const text = this.#bytes.slice(message, this.#bytes.indexOf(0, message));
    // A worklet has no decoder.
    throw new Error(globalThis.TextDecoder ? new TextDecoder().decode(text) : String.fromCharCode(...text));
  }

  /** @param {string} kind */
  #heap(kind) {
    return (this.#heaps[kind] ??= new (Reflect.get(globalThis, kind))(this.#bytes.buffer));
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
    this.#reserve(end);
    const words = this.#words;
    words[address / 4] = TYPES[type][0];
    words[address / 4 + 1] = dims.length;
    words[address / 4 + 2] = free;
    words[address / 4 + 3] = start;
    for (let axis = 0; axis < dims.length; axis++) {
      words[free / 4 + 2 * axis] = dims[axis];
      words[free / 4 + 2 * axis + 1] = 0;
    }
    this.#heap(kindOf(data)).set(/** @type {never} */ (data), start / data.BYTES_PER_ELEMENT);
    return end;
  }

  /**
   * Fills in `dims` from the tensor that is described at `address`, and gives its number of elements.
   * @param {number} address
   * @param {number[]} dims
   */
  #measure(address, dims) {
    const words = this.#words;
    const rank = words[address / 4 + 1];
    let length = 1;
    for (let axis = 0; axis < rank; axis++) {
      const size = words[words[address / 4 + 2] / 4 + 2 * axis];
      if (dims[axis] !== size) dims[axis] = size;
      length *= size;
    }
    if (dims.length !== rank) dims.length = rank;
    return length;
  }

  /**
   * The elements of the tensor that is described at `address`, in place.
   * @param {number} slot
   * @param {string} kind
   * @param {number} address
   * @param {number[]} dims
   */
  #view(slot, kind, address, dims) {
    const length = this.#measure(address, dims);
    const start = this.#words[address / 4 + 3];
    const last = this.#views[slot];
    if (last?.byteOffset === start && last.length === length && kindOf(last) === kind) return last;
    const heap = this.#heap(kind);
    const first = start / heap.BYTES_PER_ELEMENT;
    return (this.#views[slot] = heap.subarray(first, first + length));
  }

  /**
   * Copies of the tensors that are described from `address` on.
   * @param {Port[]} ports
   * @param {number} address
   * @returns {Tensors}
   */
  #read(ports, address) {
    const entries = ports.map(({ name, type }, i) => {
      /** @type {number[]} */
      const dims = [];
      const view = this.#view(i, TYPES[type][1].name, address + i * TENSOR_BYTES, dims);
      return [name, { type, data: view.slice(), dims }];
    });
    return Object.fromEntries(entries);
  }

  /**
   * @param {Tensors} feeds
   * @param {Tensors} [into]
   */
  run(feeds, into) {
    const exports = this.#live();
    const { inputs, outputs } = this.#signature;
    checkNames("input", inputs, feeds);
    if (into) checkNames("output", outputs, into);
    const results = this.#base + inputs.length * TENSOR_BYTES;
    const rooms = results + outputs.length * TENSOR_BYTES;
    let end = align(rooms + outputs.length * 4);
    this.#reserve(end);
    for (let i = 0; i < inputs.length; i++) {
      const { name } = inputs[i];
      if (!Object.hasOwn(feeds, name))
        throw new Error(`input ${quote(name)} is missing; the model needs ${list(inputs)}`);
      checkTensor("input", inputs[i], feeds[name]);
      end = this.#write(inputs[i], feeds[name], this.#base + i * TENSOR_BYTES, end);
    }
    for (let i = 0; into && i < outputs.length; i++) {
      const { name } = outputs[i];
      this.#words[rooms / 4 + i] = ANY_ROOM;
      if (!Object.hasOwn(into, name)) continue;
      checkType("output", outputs[i], into[name]);
      this.#words[rooms / 4 + i] = Math.min(into[name].data.byteLength, ANY_ROOM);
    }

    const message = exports.run(this.#base, results, into ? rooms : 0, end);
    this.#refresh();
    if (message !== NO_ROOM) this.#check(message);
    if (!into) return this.#read(outputs, results);
    for (let i = 0; i < outputs.length; i++) {
      const { name } = outputs[i];
      if (!Object.hasOwn(into, name)) continue;
      const { data, dims } = into[name];
      const address = results + i * TENSOR_BYTES;
      if (!message) data.set(/** @type {never} */ (this.#view(i, kindOf(data), address, dims)));
      else if (this.#words[rooms / 4 + i] > ANY_ROOM) {
        const length = this.#measure(address, []);
        throw new RangeError(`output ${quote(name)} has ${length} elements, and its array has room for ${data.length}`);
      }
    }
    return into;
  }

  getState() {
    const exports = this.#live();
    const { parameters } = this.#signature;
    this.#reserve(this.#base + parameters.length * TENSOR_BYTES);
    parameters.forEach((_, i) => this.#check(exports.getState(i, this.#base + i * TENSOR_BYTES)));
    return this.#read(parameters, this.#base);
  }

  /** @param {Tensors} state */
  setState(state) {
    const { parameters } = this.#signature;
    const set = (/** @type {Tensors} */ tensors) =>
      parameters.forEach((port, i) => {
        if (!Object.hasOwn(tensors, port.name)) return;
        checkTensor("parameter", port, tensors[port.name]);
        this.#write(port, tensors[port.name], this.#base, this.#base + ALIGNMENT);
        this.#check(this.#live().setState(i, this.#base));
      });
    const before = this.getState();
    checkNames("parameter", parameters, state);
    try {
      set(state);
    } catch (error) {
      set(before);
      throw error;
    }
  }

  resetState() {
    this.#live().resetState();
  }

  dispose() {
    if (this.#instance) dismiss(this.#instance);
    this.#instance = undefined;
    this.#refresh();
  }
}

/** @param {Instance} instance */
export function dismiss({ exports, workers }) {
  exports.dismiss();
  for (const worker of workers) worker.terminate();
}
