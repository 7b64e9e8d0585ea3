// The module that Emscripten makes of bindings.cpp. A function gives an Error in place of throwing it.
export interface Handle {
  delete(): void;
}

type Packed = [name: string, type: string, dims: number[], bytes: Uint8Array<ArrayBufferLike>];

export interface Core {
  read(source: string | Uint8Array, files: Map<string, Uint8Array>): Handle | Error;
  text(graph: Handle, mostElements: number): string | Error;
  outline(graph: Handle): string | Error;
  passes(graph: Handle, rules: string): [pass: string, graph: Handle][] | Error;
  plan(graph: Handle, rules: string): [steps: string, outline: string] | Error;
  evaluate(graph: Handle, inputs: Packed[]): Packed[] | Error;
}

export default function start(): Promise<Core>;
