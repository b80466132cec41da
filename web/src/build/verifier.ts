// Runs `verify` on one machine or on all, with a worker for each spare core.

import { h } from "../shell/dom";
import { button } from "../shell/widgets";
import type { Catalogue, Machine } from "../toolchain/api";
import { explain, startCompiler } from "../toolchain/compiler";
import { Job } from "../toolchain/job";
import { CheckTable } from "./check-table";
import type { Workspace } from "./workspace";

/** Each worker keeps the memory of its largest build. */
const MOST_WORKERS = 4;

export function verifier(workspace: Workspace, catalogue: Catalogue) {
  const workers = Math.min(MOST_WORKERS, Math.max(1, navigator.hardwareConcurrency - 1));
  const [compilers, job] = [Array.from({ length: workers }, startCompiler), new Job()];
  const introduction = "Verify boots the images in the emulators, and checks that they play correct chess.";
  const results = h("div", {}, h("p", { class: "muted" }, introduction));
  const outdated = h("span", { class: "muted", hidden: true }, "The project has changed since.");
  let verified: object | undefined;
  workspace.watch(() => (outdated.hidden = !verified || verified === workspace.project));

  async function verify(machines: Pick<Machine, "name" | "title">[]) {
    const [{ project }, table] = [workspace, new CheckTable(machines)];
    [verified, outdated.hidden] = [project, true];
    results.replaceChildren(table.element);
    await job.run(async (signal, step) => {
      const waiting = machines.map(({ name }) => name);
      const showProgress = () => step(table.done > 0 ? `${table.done} checks done` : "Building", table.share);
      const work = async (compiler: (typeof compilers)[number]) => {
        for (let next; !signal.aborted && (next = waiting.shift());) {
          const target = next;
          const others = machines.map(({ name }) => name).filter((name) => name !== target);
          table.begin(target);
          showProgress();
          await compiler
            .call(
              "verify",
              { project: { ...project, target }, others },
              {
                signal,
                onProgress: (event) => (table.note(target, event), showProgress()),
              },
            )
            .catch((error: unknown) => signal.aborted || table.giveUp(target, explain(error)));
        }
      };
      await Promise.all(compilers.map(work));
      table.finish();
    });
  }

  function verifyChosen() {
    const name = workspace.project.target;
    return verify([catalogue.machines.find((machine) => machine.name === name) ?? { name, title: name }]);
  }

  const controls = h(
    "div",
    { class: "row" },
    button("Verify this machine", () => void verifyChosen()),
    button("Verify every machine", () => void verify(catalogue.machines.filter((it) => !it.isBare))),
    job.status,
    outdated,
  );
  return { element: h("div", { class: "stack" }, controls, results), verifyChosen };
}
