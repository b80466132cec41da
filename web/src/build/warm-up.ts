// A browser optimises WebAssembly as it runs, and all workers share the result. So a build is begun while the visitor
// looks round, or the first real one would take up to twice as long.

import type { Built, Project } from "../toolchain/api";
import type { Compiler } from "../toolchain/compiler";
import type { Step } from "../toolchain/job";

const WARM_UP_MS = 3000;

export type Build = (project: Project, signal: AbortSignal, onProgress: Step) => Promise<Built>;

/** Begins the warm-up. A build of the same project takes it over if it is still under way; any other ends it. */
export function warmedUp(compiler: Compiler, first: Project): Build {
  const warmUp = new AbortController();
  const timer = setTimeout(() => warmUp.abort(), WARM_UP_MS);
  let listener: Step | undefined;
  let underWay: Promise<Built> | undefined = compiler.call(
    "build",
    { project: first },
    { signal: warmUp.signal, onProgress: (text) => listener?.(text) },
  );
  const forget = () => (underWay = undefined);
  underWay.then(forget, forget);

  return (project, signal, onProgress) => {
    const takenOver = project === first && !warmUp.signal.aborted ? underWay : undefined;
    forget();
    clearTimeout(timer);
    if (!takenOver) {
      warmUp.abort();
      return compiler.call("build", { project }, { signal, onProgress });
    }
    listener = onProgress;
    signal.addEventListener("abort", () => warmUp.abort());
    return takenOver;
  };
}
