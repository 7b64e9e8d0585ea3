// From what a visitor types to tensors, and from tensors to text.
import { arrayFor } from "./engine/index.js";

/** @import { Port, Tensors } from "./engine/index.js" */

const MOST_ELEMENTS = 50e6;
const SHOWN = 8;

/** The engine holds floats of 16 bits as their bits. */
const HALVES = {
  float16: {
    encode: (/** @type {number} */ number) => new Uint16Array(Float16Array.of(number).buffer)[0],
    decode: (/** @type {number} */ bits) => new Float16Array(Uint16Array.of(bits).buffer)[0],
  },
  bfloat16: {
    encode: (/** @type {number} */ number) => new Uint32Array(Float32Array.of(number).buffer)[0] >>> 16,
    decode: (/** @type {number} */ bits) => new Float32Array(Uint32Array.of(bits << 16).buffer)[0],
  },
};
const halfOf = (/** @type {string | undefined} */ type) =>
  type === "float16" || type === "bfloat16" ? HALVES[type] : undefined;

/**
 * @param {Port} port
 * @param {Record<string, string>} fields
 */
function inputFor({ name, type, dims: declared }, fields) {
  const dims = declared.map((size) => {
    const number = typeof size === "string" ? Number(fields[`size ${size}`] || 1) : size;
    if (!Number.isInteger(number) || number < 0) throw new Error(`The size ${size} must be a whole number.`);
    return number;
  });
  const length = dims.reduce((product, size) => product * size, 1);
  if (length > MOST_ELEMENTS) throw new Error(`${name} would have over ${MOST_ELEMENTS / 1e6} million elements.`);
  const isFloat = type.includes("float");
  const data = new (arrayFor(type))(length);
  const convert = halfOf(type)?.encode ?? (type.endsWith("int64") ? BigInt : Number);
  const given = (fields[`input ${name}`]?.match(/[^\s,]+/g) ?? []).map((word) => {
    const number = Number(type === "bool" ? ["0", "1", "false", "true"].indexOf(word) % 2 : word);
    const isWhole = Number.isSafeInteger(number) && (type !== "bool" || number >= 0);
    const fits = isFloat
      ? !Number.isNaN(number)
      : isWhole && Number(Reflect.construct(data.constructor, [[convert(number)]])[0]) === number;
    if (!fits) throw new Error(`${name} is ${type}, which cannot hold "${word}".`);
    return number;
  });
  for (let i = 0; i < length; i++) data[i] = convert(given[i % given.length] ?? (isFloat ? Math.sin(i * i + 1) : 1));
  return { type, data, dims };
}

/**
 * @param {Port[]} ports
 * @param {Record<string, string>} fields By "size NAME" and "input NAME".
 * @returns {Tensors}
 */
export const inputsFor = (ports, fields) =>
  Object.fromEntries(ports.map((port) => [port.name, inputFor(port, fields)]));

/** @param {Tensors[string]} tensor */
const numbersOf = ({ type, data }) =>
  Float64Array.from(/** @type {ArrayLike<number>} */ (data), halfOf(type)?.decode ?? Number);

/**
 * @param {Tensors} outputs
 * @param {Tensors} original What the graph gave before any pass.
 */
export const describe = (outputs, original) =>
  Object.entries(outputs).map(([name, tensor]) => {
    const [numbers, before] = [tensor, original[name]].map(numbersOf);
    const gap = (/** @type {number} */ i) => (Object.is(numbers[i], before[i]) ? 0 : Math.abs(numbers[i] - before[i]));
    const change = numbers.length === before.length ? numbers.reduce((most, _, i) => Math.max(most, gap(i)), 0) : NaN;
    const isFloat = tensor.type?.includes("float");
    const first = Array.from(numbers.subarray(0, SHOWN), (number, i) =>
      isFloat ? Number(number.toPrecision(5)) : tensor.data[i],
    );
    return {
      title: `${name}: ${tensor.type}[${tensor.dims.join(", ")}]`,
      values: first.join(", ") + (numbers.length > SHOWN ? ", …" : ""),
      change: change === 0 ? "The same as on import" : `Up to ${change.toPrecision(2)} from the import's`,
    };
  });
