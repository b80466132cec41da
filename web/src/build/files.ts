// The list of the project's files, and the ways to add, rename and delete them.

import { confirm } from "../shell/confirm";
import { h } from "../shell/dom";
import { tell } from "../shell/messages";
import { button, dialog, field, iconButton } from "../shell/widgets";
import type { Catalogue, Problem } from "../toolchain/api";
import { chooseTemplate } from "./templates";
import { addFiles, downloadProject } from "./transfer";
import { PATH, type Workspace } from "./workspace";

export function fileList(workspace: Workspace, catalogue: Catalogue) {
  const list = h("nav", { class: "file-list", "aria-label": "Files" });
  let buttons = new Map<string, HTMLButtonElement>();

  workspace.watch((change) => {
    if (change === "text") return;
    // Buttons are made anew only if the files are others, since that loses the focus.
    if (workspace.paths.join() !== [...buttons.keys()].join()) {
      const entry = (path: string) => h("button", { title: path, onclick: () => workspace.open(path) }, path);
      buttons = new Map(workspace.paths.map((path) => [path, entry(path)]));
      list.replaceChildren(...buttons.values());
    }
    for (const [path, entry] of buttons) entry.ariaCurrent = path === workspace.document.path ? "true" : null;
  });

  const create = () => askForPath(workspace, "New file", "", (path) => workspace.add(path, ""));
  const element = h(
    "section",
    { class: "pane files", "aria-label": "Project" },
    h(
      "header",
      {},
      h("h2", {}, "mine/"),
      iconButton("plus", "New file", create),
      iconButton("upload", "Add files from your computer", () => void addFiles(workspace, "", true)),
    ),
    list,
    h(
      "footer",
      {},
      button("New project", () => chooseTemplate(workspace, catalogue)),
      button("Download folder", () => void downloadProject(workspace.project), { icon: "download" }),
    ),
  );

  function markErrors(problems: Problem[]) {
    const faulty = new Set(problems.filter((it) => it.isError).map((it) => it.place?.path));
    for (const [path, entry] of buttons) entry.classList.toggle("faulty", faulty.has(path));
  }

  return { element, markErrors };
}

export function renameOpenFile(workspace: Workspace) {
  const old = workspace.document.path;
  askForPath(workspace, "Rename", old, (path) => workspace.move(old, path));
}

export async function deleteOpenFile(workspace: Workspace) {
  const { path } = workspace.document;
  if (workspace.paths.length === 1) tell("A project keeps at least one file.", "warning");
  else if (await confirm(`Delete ${path}?`, "This cannot be undone.", "Delete")) workspace.move(path, null);
}

function askForPath(workspace: Workspace, action: string, value: string, use: (path: string) => void) {
  const input = h("input", {
    type: "text",
    value,
    placeholder: "pawns.ply",
    spellcheck: "false",
    maxlength: 100,
  });
  const fault = h("p", { class: "notice error", role: "alert", hidden: true });
  const onsubmit = (event: Event) => {
    event.preventDefault();
    const path = input.value.trim();
    fault.hidden = false;
    if (!PATH.test(path))
      fault.textContent = "Use letters, digits, _ and -, and an ending: pawns.ply, or common/hash.ply.";
    else if (path !== value && workspace.has(path)) fault.textContent = `There is already a file ${path}.`;
    else {
      shown.close();
      use(path);
    }
  };
  const submit = h("div", { class: "row" }, h("button", { class: "button primary" }, "OK"));
  const shown = dialog(action, h("form", { class: "stack", onsubmit }, field("Name", input), fault, submit));
  input.select();
  input.focus();
}
