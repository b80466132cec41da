// Builds the project, and shows what came of it.

import { h } from "../shell/dom";
import { download, downloadZip } from "../shell/files";
import { playBuilt } from "../shell/handover";
import { forTheMachine, loadingNotes, waysToLoad } from "../shell/loading";
import { tell } from "../shell/messages";
import { currentRoute } from "../shell/route";
import { button } from "../shell/widgets";
import type { Built, Project, Usage } from "../toolchain/api";
import { startCompiler } from "../toolchain/compiler";
import { Job } from "../toolchain/job";
import { warmedUp } from "./warm-up";
import type { Workspace } from "./workspace";

export function builder(workspace: Workspace) {
  const [compile, job] = [warmedUp(startCompiler()), new Job()];
  const result = h("section", { class: "card result", "aria-label": "Result", hidden: true });
  const outdated = h("p", { class: "muted" }, "The project has changed since this build.");
  let latest: { project: Project; built: Built } | undefined;

  const showAge = () => {
    outdated.hidden = latest?.project === workspace.project;
    result.classList.toggle("outdated", !outdated.hidden);
  };
  workspace.watch((change) => {
    showAge();
    // Only while the text is being mended is the reason for a failure still of use.
    if (change !== "text") job.failure.hidden = true;
  });

  async function build() {
    const [{ project }, start] = [workspace, performance.now()];
    result.hidden = true;
    latest = undefined;
    const built = await job.run((signal, onProgress) => compile(project, signal, onProgress));
    if (!built) return;
    latest = { project, built };
    const seconds = (performance.now() - start) / 1000;
    result.dataset.seconds = String(seconds);
    result.replaceChildren(...summary(built, seconds), outdated);
    result.hidden = false;
    showAge();
  }

  async function play() {
    if (latest?.project !== workspace.project) await build();
    // A visitor who has gone to another view meanwhile is left there.
    if (!latest || currentRoute().view !== "build") return;
    if (latest.built.kit) playBuilt(latest.built.kit);
    else tell("This target has no image to start from.", "warning");
  }

  return { job, result, build, play };
}

function summary(built: Built, seconds: number): HTMLElement[] {
  const { title, programs, images, companions, warnings } = built;
  const usage = programs.map(({ name, cpu, rom, ram }) =>
    h(
      "div",
      { class: "usage" },
      programs.length > 1 && h("h3", { class: "muted" }, `${name}, on the ${cpu.toUpperCase()}`),
      gauge("ROM", rom),
      ram && gauge("RAM", ram),
    ),
  );
  const links = forTheMachine(images).map(({ path, bytes }) => {
    const name = path.slice(path.lastIndexOf("/") + 1);
    const link = h("button", { class: "link", onclick: () => download(name, bytes) }, name);
    return h("li", {}, link, h("span", { class: "muted" }, `${bytes.length.toLocaleString("en")} bytes`));
  });
  const notes = loadingNotes(title, waysToLoad(built.startForReal, built.startInMame));
  const downloadAll = () => downloadZip(`ply8-${built.name}.zip`, [...images, ...companions, notes]);
  return [
    h("h2", { role: "status" }, `Built in ${seconds.toFixed(1)} s`),
    h("b", {}, title),
    ...usage,
    h("ul", { class: "images", "aria-label": "Images" }, ...links),
    button("Download all, with listings", downloadAll, { icon: "download" }),
    h("pre", { class: "report", tabindex: 0, hidden: !warnings }, warnings.trimEnd()),
  ];
}

function gauge(name: string, [used, size]: Usage) {
  const figures = `${used.toLocaleString("en")} of ${size.toLocaleString("en")} bytes`;
  const bar = h("i", { style: `width: ${(100 * used) / Math.max(size, 1)}%` });
  return h("div", { class: "gauge" }, h("span", {}, name), h("span", {}, figures), h("div", {}, bar));
}
