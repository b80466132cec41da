// A browser optimises WebAssembly as it runs, and all workers share the result. So a small example is built over and over
// while the visitor looks round, or the first real build would take up to twice as long.
//
// A real build waits for the one small build that is under way. Cancelling that would cost more: a browser lets a
// worker that it has ended run on for seconds.

import { Refused } from "../shell/worker";
import type { Built, Project } from "../toolchain/api";
import type { Compiler } from "../toolchain/compiler";
import type { Step } from "../toolchain/job";

const WARM_UP_MS = 3000;
const EXAMPLE = "queens.ply";
const CPUS = ["f8", "6502", "z80"];

export type Build = (project: Project, signal: AbortSignal, onProgress: Step) => Promise<Built>;

/** Begins the warm-up, which the first build ends. */
export function warmedUp(compiler: Compiler): Build {
  let end = performance.now() + WARM_UP_MS;

  async function warmUp() {
    const example = await compiler.call("template", { name: EXAMPLE });
    for (;;) {
      for (const target of CPUS) {
        if (performance.now() > end) return;
        await compiler.call("build", { project: { ...example, target, opt: "speed" } });
      }
    }
  }
  // A real build reports a worker that cannot run. The example is never refused.
  warmUp().catch((error: unknown) => {
    if (error instanceof Refused) throw error;
  });

  return (project, signal, onProgress) => {
    end = 0;
    return compiler.call("build", { project }, { signal, onProgress });
  };
}
