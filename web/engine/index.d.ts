// Sylvite's engine in WebAssembly: it reads, rewrites, plans and evaluates graphs. It does not generate kernels.

export type Data =
  | Float32Array
  | Float64Array
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint16Array
  | Uint32Array
  | BigUint64Array;

/** As for a compiled model. */
export type Tensors = Record<string, { type?: string; data: Data; dims: number[] }>;

export interface Port {
  name: string;
  type: string;
  /** A symbolic size is a string. */
  dims: (number | string)[];
}

export interface Node {
  id: number;
  /** "argument", a kind of node or a scalar function. */
  kind: string;
  /** Such as a call's name, a reduction's function or a constant's one number. */
  detail: string;
  type: string;
  /** Where in the model it comes from. */
  origin: string;
  /** The ids of their nodes. */
  operands: number[];
  regions: Region[];
  /** In a plan, the nodes with one number are fused into one kernel. */
  group?: number;
}

export interface Region {
  /** Its arguments come first. */
  nodes: Node[];
  results: number[];
}

export interface Outline {
  inputs: Port[];
  outputs: Port[];
  body: Region;
}

/** No method changes it. */
export interface Graph {
  /** The text form, without the elements of a constant that has more than `mostElements`. */
  text(mostElements?: number): string;
  outline(): Outline;
  /** A new graph after each pass. `rules` has one to a line, such as `ReLU(x) = maximum(x, 0.1 * x)`. */
  passes(rules?: string): { pass: string; graph: Graph }[];
  /** Runs the passes and plans for the web. `steps` is what `sylvite show --plan` prints. */
  plan(rules?: string): { steps: string; outline: Outline };
  /** Runs the reference evaluator, from the initial state. */
  evaluate(inputs: Tensors): Tensors;
  dispose(): void;
}

export interface Engine {
  /** Reads ONNX or the text form. `files` has an ONNX model's external data, by the names that it gives them. */
  read(source: string | Uint8Array, files?: Record<string, Uint8Array>): Graph;
}

export function load(): Promise<Engine>;

/** The class of a tensor's `data`. */
export function arrayFor(type: string): new (length: number) => Data;
