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

export interface Model {
  /** Runs the model once. The results are the caller's to keep. A bad input throws, and does the model no harm. */
  run(inputs: Inputs): Outputs;
  /** A copy of the state. */
  getState(): State;
  /** Sets the parameters that are given. If one is wrong, it throws and sets none. */
  setState(state: { [Name in keyof State]?: Input<State[Name]["type"]> }): void;
  /** Goes back to the state that the model was compiled with. */
  resetState(): void;
  /** Lets go of the model's memory. */
  dispose(): void;
}

export interface LoadOptions {
  /** The most threads that a call may use. A page must be cross-origin isolated for more than one. */
  threads?: number;
}

export function load(options?: LoadOptions): Promise<Model>;
