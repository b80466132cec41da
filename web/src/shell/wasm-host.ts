// A worker that runs one WebAssembly module. `web/bridge` is the module's side, and `worker.ts` the page's.

import { decode, encode } from "@msgpack/msgpack";

export interface Call {
  module: WebAssembly.Module;
  method: string;
  params: object;
}

export type Report =
  { kind: "replied" | "progress"; value: unknown } | { kind: "refused" | "crashed"; message: string };

interface Exports {
  memory: WebAssembly.Memory;
  ply8_reserve(length: number): number;
  ply8_call(): void;
}

let exports: Exports | undefined;
let panic: string | undefined;

const report = (report: Report) => postMessage(report);
const text = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

async function instantiate(module: WebAssembly.Module): Promise<Exports> {
  // The bytes are copied, because what is decoded from them refers to them.
  const reading = (use: (bytes: Uint8Array) => void) => (start: number, length: number) =>
    use(new Uint8Array(made.memory.buffer, start >>> 0, length).slice());
  const host = {
    replied: reading((bytes) => report({ kind: "replied", value: decode(bytes) })),
    progress: reading((bytes) => report({ kind: "progress", value: decode(bytes) })),
    refused: reading((bytes) => report({ kind: "refused", message: text(bytes) })),
    panicked: reading((bytes) => (panic = text(bytes))),
  };
  const made = (await WebAssembly.instantiate(module, { host })).exports as unknown as Exports;
  return made;
}

onmessage = async ({ data: { module, method, params } }: MessageEvent<Call>) => {
  try {
    exports ??= await instantiate(module);
    const request = encode({ method, params }, { ignoreUndefined: true });
    const start = exports.ply8_reserve(request.length) >>> 0;
    new Uint8Array(exports.memory.buffer, start).set(request);
    exports.ply8_call();
  } catch (error) {
    report({ kind: "crashed", message: panic ?? String(error) });
  }
};
