// The types of a model compiled by Sylvite.

export interface DataByType {
  /** The numbers' bits. */
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float32: Float32Array;
  float64: Float64Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
}

/** Dense and row-major, as in onnxruntime-web. */
export interface Tensor<Type extends keyof DataByType> {
  type: Type;
  data: DataByType[Type];
  dims: number[];
}

export interface Input<Type extends keyof DataByType> {
  type?: Type;
  data: DataByType[Type] | (Type extends "uint8" ? Uint8ClampedArray : never);
  dims: readonly number[];
}

export interface Inputs {
  SYLVITE_INPUTS: never;
}

export interface Outputs {
  SYLVITE_OUTPUTS: never;
}

/** The parameters that last from call to call. */
export interface State {
  SYLVITE_STATE: never;
}

/** Arrays of your own for some or all outputs. Each must be long enough, and `dims` is set to the result's shape. */
export type Buffers = {
  [Name in keyof Outputs]?: Input<Outputs[Name]["type"]> & { dims: number[] };
};

export interface Model {
  /** Runs the model once. The results are the caller's to keep. A bad input throws, and does the model no harm. */
  run(inputs: Inputs): Outputs;
  /** Writes the outputs that `into` names there, and allocates nothing. */
  run<Into extends Buffers>(inputs: Inputs, into: Into): Into;
  /** A copy of the state. */
  getState(): State;
  /** Sets the parameters that are given. If one is wrong, it throws and sets none. */
  setState(state: { [Name in keyof State]?: Input<State[Name]["type"]> }): void;
  /** Goes back to the state that the model was compiled with. */
  resetState(): void;
  /** Lets go of the model's memory, and ends its threads. */
  dispose(): void;
}

/** A model in a worker. Calls run in the order in which they were made, on copies of their inputs. */
export interface WorkerModel {
  run(inputs: Inputs): Promise<Outputs>;
  run<Into extends Buffers>(inputs: Inputs, into: Into): Promise<Into>;
  getState(): Promise<State>;
  setState(...state: Parameters<Model["setState"]>): Promise<void>;
  resetState(): Promise<void>;
  /** Ends the worker. Calls that have not finished are rejected. */
  dispose(): void;
}

/** A file's address, which in Node may be a path, or its bytes. */
export type Source = string | URL | ArrayBuffer | ArrayBufferView;

export interface FetchOptions {
  /** Told how many bytes of the weights have arrived. */
  onProgress?: (progress: { loaded: number; total: number }) => void;
  /** Stops the downloads, and rejects with its reason. */
  signal?: AbortSignal;
}

export interface LoadOptions extends FetchOptions {
  /** Whether the model runs in a worker of its own. */
  worker?: boolean;
  /** The most threads that a call may use. A page must be cross-origin isolated for more than one. */
  threads?: number;
  /** In place of the model.wasm beside this file. */
  wasm?: Source | WebAssembly.Module;
  /** In place of weights.bin. */
  weights?: Source;
  /** In place of worker.js, which `worker` and `threads` need. */
  script?: Source;
}

export function load(options?: LoadOptions & { worker?: false }): Promise<Model>;
export function load(options: LoadOptions & { worker: true }): Promise<WorkerModel>;
export function load(options?: LoadOptions): Promise<Model | WorkerModel>;

/** Downloads what `load` needs where nothing can be fetched, as in an AudioWorklet. */
export function fetchFiles(options?: FetchOptions): Promise<{ wasm: Uint8Array; weights: Uint8Array }>;
