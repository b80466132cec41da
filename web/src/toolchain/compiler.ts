// The compiler in a worker, and what to say when it fails.

import url from "../../generated/compiler.wasm?url";
import { describe, sentence } from "../shell/messages";
import { Crashed, Refused, WasmWorker } from "../shell/worker";
import type { Api } from "./api";

export type Compiler = WasmWorker<Api>;

/** Each has a worker of its own, from its first call on. */
export function startCompiler(): Compiler {
  return new WasmWorker<Api>(url);
}

/** For short requests, so that they wait for no check or build. */
export const quickCompiler = startCompiler();

export function explain(error: unknown): string {
  if (error instanceof Refused) return error.message.trimEnd();
  if (!(error instanceof Crashed)) return sentence(describe(error));
  const elsewhere = "Your files are safe, and the command line has more room.";
  if (/call stack|too much recursion/i.test(error.message))
    return `The program nests, or a constant recurses, too deeply for this browser's stack. ${elsewhere}`;
  // When an allocation fails, Rust traps without a panic.
  if (/^RuntimeError: unreachable|out of memory/i.test(error.message))
    return `The compiler ran out of memory. ${elsewhere}`;
  return `The compiler crashed: ${error.message}\nYour files are safe. Trying again starts it afresh.`;
}

/** For a short message, where there is no room for excerpts of the source. */
export function headline(error: unknown): string {
  return sentence(explain(error).replace(/^error: |\n[^]*/g, ""));
}
