// Element types, and the checks of a tensor that only JavaScript can make. The module checks its shape.

/**
 * @typedef {keyof typeof TYPES} TypeName
 * @typedef {InstanceType<(typeof TYPES)[TypeName][1]>} Data
 * @typedef {{ type?: string, data: Data, dims: number[] }} Tensor
 * @typedef {Record<string, Tensor>} Tensors
 * @typedef {{ name: string, type: TypeName }} Port
 */

// Each type's number in the module, its array, and another array that has the same bits.
export const TYPES = /** @type {const} */ ({
  float32: [1, Float32Array],
  uint8: [2, Uint8Array, "Uint8ClampedArray"],
  int8: [3, Int8Array],
  uint16: [4, Uint16Array],
  int16: [5, Int16Array],
  int32: [6, Int32Array],
  int64: [7, BigInt64Array],
  bool: [9, Uint8Array],
  float16: [10, Uint16Array, "Float16Array"],
  float64: [11, Float64Array],
  uint32: [12, Uint32Array],
  uint64: [13, BigUint64Array],
  bfloat16: [16, Uint16Array],
});

export const quote = JSON.stringify;
export const list = (/** @type {Port[]} */ ports) => ports.map(({ name }) => quote(name)).join(", ");

/** Unlike instanceof, the tag also knows arrays from another frame. */
export const kindOf = (/** @type {Data} */ data) => data[Symbol.toStringTag];

/**
 * @param {string} role
 * @param {Port[]} ports
 * @param {Tensors} tensors
 */
export function checkNames(role, ports, tensors) {
  if (typeof tensors !== "object" || !tensors) throw new TypeError(`the call takes an object with ${list(ports)}`);
  for (const name in tensors) {
    let index = 0;
    while (index < ports.length && ports[index].name !== name) index++;
    if (index === ports.length) {
      throw new Error(`the model has no ${role} ${quote(name)}; its ${role}s are ${list(ports) || "none"}`);
    }
  }
}

/**
 * @param {string} role
 * @param {Port} port
 * @param {Tensor} tensor
 */
export function checkType(role, { name, type }, tensor) {
  const needed = TYPES[type][1].name;
  if (!ArrayBuffer.isView(tensor?.data) || !Array.isArray(tensor.dims)) {
    throw new TypeError(`${role} ${quote(name)} must be { data, dims }, with data in a ${needed}`);
  }
  const kind = kindOf(tensor.data);
  if ((kind !== needed && kind !== /** @type {unknown} */ (TYPES[type][2])) || (tensor.type ?? type) !== type) {
    const given = kind === needed ? tensor.type : `a ${kind}`;
    throw new TypeError(`${role} ${quote(name)} is ${given}; the model needs ${type}, in a ${needed}`);
  }
}

/**
 * @param {string} role
 * @param {Port} port
 * @param {Tensor} tensor
 */
export function checkTensor(role, port, tensor) {
  checkType(role, port, tensor);
  const { data, dims } = tensor;
  let length = 1;
  for (let axis = 0; axis < dims.length; axis++) length *= dims[axis] >>> 0 === dims[axis] ? dims[axis] : NaN;
  if (length !== data.length) {
    throw new RangeError(`${role} ${quote(port.name)} has ${data.length} elements, which is not [${dims.join(", ")}]`);
  }
}
