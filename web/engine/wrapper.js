// The engine as a JavaScript library. index.d.ts documents it, and bindings.cpp is the other side.
import { TYPES, checkNames, checkTensor, quote } from "../loader/tensors.js";
import start from "./core.js";

/**
 * @import { Core, Handle } from "./core.js"
 * @import { Port, Tensors, TypeName } from "../loader/tensors.js"
 */

const ANY_COUNT = 2 ** 31 - 1;

/**
 * @template T
 * @param {T | Error} result
 */
function checked(result) {
  if (result instanceof Error) throw result;
  return result;
}

class Graph {
  #core;
  /** @type {Handle | undefined} */
  #handle;

  /**
   * @param {Core} core
   * @param {Handle} handle
   */
  constructor(core, handle) {
    this.#core = core;
    this.#handle = handle;
  }

  #live() {
    if (!this.#handle) throw new Error("the graph has been disposed");
    return this.#handle;
  }

  text(mostElements = ANY_COUNT) {
    return checked(this.#core.text(this.#live(), mostElements));
  }

  outline() {
    return JSON.parse(checked(this.#core.outline(this.#live())));
  }

  passes(rules = "") {
    const stages = checked(this.#core.passes(this.#live(), rules));
    return stages.map(([pass, handle]) => ({ pass, graph: new Graph(this.#core, handle) }));
  }

  plan(rules = "") {
    const [steps, outline] = checked(this.#core.plan(this.#live(), rules));
    return { steps, outline: JSON.parse(outline) };
  }

  /** @param {Tensors} inputs */
  evaluate(inputs) {
    /** @type {Port[]} */
    const ports = this.outline().inputs;
    checkNames("input", ports, inputs);
    /** @type {Parameters<Core["evaluate"]>[1]} */
    const packed = ports.map((port) => {
      if (!Object.hasOwn(inputs, port.name)) throw new Error(`input ${quote(port.name)} is missing`);
      checkTensor("input", port, inputs[port.name]);
      const { data, dims } = inputs[port.name];
      return [port.name, port.type, dims, new Uint8Array(data.buffer, data.byteOffset, data.byteLength)];
    });
    const outputs = checked(this.#core.evaluate(this.#live(), packed)).map(([name, type, dims, { buffer }]) => {
      const data = new TYPES[/** @type {TypeName} */ (type)][1](/** @type {ArrayBuffer} */ (buffer));
      return [name, { type, data, dims }];
    });
    return Object.fromEntries(outputs);
  }

  dispose() {
    this.#handle?.delete();
    this.#handle = undefined;
  }
}

export const arrayFor = (/** @type {TypeName} */ type) => TYPES[type][1];

export async function load() {
  const core = await start();
  return {
    /**
     * @param {string | Uint8Array} source
     * @param {Record<string, Uint8Array>} files
     */
    read: (source, files = {}) => new Graph(core, checked(core.read(source, new Map(Object.entries(files))))),
  };
}
