// The choice of what a new project starts from.

import { h } from "../shell/dom";
import { tell } from "../shell/messages";
import { button, dialog } from "../shell/widgets";
import type { Catalogue } from "../toolchain/api";
import { headline, quickCompiler } from "../toolchain/compiler";
import { downloadProject } from "./transfer";
import type { Workspace } from "./workspace";

export const STARTER = "starter";

export function chooseTemplate(workspace: Workspace, { engines, examples }: Catalogue) {
  async function start(name: string) {
    try {
      workspace.replace(await quickCompiler.call("template", { name }));
    } catch (error) {
      tell(headline(error), "error");
    }
    shown.close();
  }

  const group = (heading: string, choices: Catalogue["examples"]) => [
    h("h3", { class: "muted" }, heading),
    h(
      "div",
      { class: "templates" },
      ...choices.map(({ name, title }) => button(title, () => void start(name))),
    ),
  ];
  const copies = engines.map((name) => ({ name, title: `A copy of ${name}` }));
  const shown = dialog(
    "New project",
    h(
      "div",
      { class: "notice warning" },
      h("span", {}, "The new project takes the place of your present files."),
      button("Download them", () => void downloadProject(workspace.project)),
    ),
    ...group("Chess engines", [{ name: STARTER, title: "The starter engine" }, ...copies]),
    ...group("Examples", examples),
  );
}
