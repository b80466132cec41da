// Calls to a WebAssembly module in a worker, one at a time, with progress and cancelling.
//
// A module cannot be interrupted, so cancelling the call under way ends its worker, as a crash does. The next call
// starts a fresh one. Whatever must outlive that is kept by the page.

import { fetchBytes } from "./files";
import type { Call, Report } from "./wasm-host";

/** What a module offers: for each method, what it takes, what it gives, and what it tells meanwhile. */
export type Methods<Api> = Record<keyof Api, { params: object; result: unknown; progress?: unknown }>;

/** The module has declined, with a message for the user, and is as it was. */
export class Refused extends Error {}
/** The worker has died, and the module's state with it. */
export class Crashed extends Error {}
export class Cancelled extends Error {}

const modules = new Map<string, Promise<WebAssembly.Module>>();

/** Not by streaming, which needs a server that knows the type of a `.wasm` file. */
function compile(url: string): Promise<WebAssembly.Module> {
  let module = modules.get(url);
  if (!module) {
    module = fetchBytes(url).then((bytes) => WebAssembly.compile(bytes));
    module.catch(() => modules.delete(url));
    modules.set(url, module);
  }
  return module;
}

export class WasmWorker<Api extends Methods<Api>> {
  #worker: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  /** Begins to fetch the module. Workers with the same `url` share it. */
  constructor(private readonly url: string) {
    void compile(url);
  }

  call<Method extends keyof Api & string>(
    method: Method,
    params: Api[Method]["params"],
    {
      signal,
      onProgress,
    }: { signal?: AbortSignal; onProgress?: (value: Api[Method]["progress"]) => void } = {},
  ): Promise<Api[Method]["result"]> {
    const result = this.#queue.then(async () => {
      const module = await compile(this.url);
      if (signal?.aborted) throw new Cancelled("cancelled");
      return this.#run({ module, method, params }, signal, onProgress);
    });
    this.#queue = result.catch(() => undefined);
    return result;
  }

  #run(call: Call, signal?: AbortSignal, onProgress?: (value: unknown) => void): Promise<unknown> {
    const worker = (this.#worker ??= new Worker(new URL("./wasm-host.ts", import.meta.url), {
      type: "module",
    }));
    const done = new AbortController();
    return new Promise((resolve, reject) => {
      const die = (error: Error) => {
        worker.onmessage = worker.onerror = null;
        worker.terminate();
        this.#worker = undefined;
        reject(error);
      };
      signal?.addEventListener("abort", () => die(new Cancelled("cancelled")), { signal: done.signal });
      worker.onerror = (event) => die(new Crashed(event.message || "the worker could not be started"));
      worker.onmessage = ({ data }: MessageEvent<Report>) => {
        switch (data.kind) {
          case "progress":
            return onProgress?.(data.value);
          case "replied":
            return resolve(data.value);
          case "refused":
            return reject(new Refused(data.message));
          case "crashed":
            return die(new Crashed(data.message));
        }
      };
      worker.postMessage(call);
    }).finally(() => done.abort());
  }
}
