// Build: the project's files, the editor, and what can be made of them.

import "./build.css";

import { keymap } from "@codemirror/view";

import { Editor, KEYS_HINT } from "../editor/editor";
import { problemList } from "../editor/problems";
import { h } from "../shell/dom";
import { button, card } from "../shell/widgets";
import type { Findings, Place } from "../toolchain/api";
import { quickCompiler } from "../toolchain/compiler";
import { builder } from "./builder";
import { deleteOpenFile, fileList, renameOpenFile } from "./files";
import { settings } from "./settings";
import { tabs } from "./tabs";
import { STARTER } from "./templates";
import { verifier } from "./verifier";
import { Workspace } from "./workspace";

export async function mount(root: HTMLElement) {
  root.append(h("p", { class: "muted", role: "status" }, "Fetching the compiler…"));
  const catalogue = await quickCompiler.call("catalogue", {});
  const workspace = await Workspace.restore(() => quickCompiler.call("template", { name: STARTER }));
  const [files, choices] = [fileList(workspace, catalogue), settings(workspace, catalogue)];
  const [{ job, result, build, play }, checks] = [builder(workspace), verifier(workspace, catalogue)];
  const problems = h("div", { class: "stack" }, h("p", { class: "muted" }, "Checking…"));
  const output = tabs("Output", { Problems: problems, Verify: checks.element });

  function goTo(place: Place) {
    workspace.open(place.path);
    editor.select(place);
  }

  function onFindings(findings: Findings) {
    const count = findings.problems.length;
    problems.replaceChildren(
      count > 0 ? problemList(findings.problems, goTo) : h("p", { class: "muted" }, "No errors or warnings."),
    );
    output.count("Problems", count);
    files.markErrors(findings.problems);
    choices.showFindings(findings);
  }

  const editor = new Editor(
    { document: () => workspace.document, onEdit: (text) => workspace.edit(text), onFindings },
    keymap.of([{ key: "Mod-Enter", run: () => (void build(), true) }]),
  );

  function verify() {
    output.show("Verify");
    void checks.verifyChosen();
  }

  const actions = h(
    "div",
    { class: "actions" },
    button("Build", () => void build(), { icon: "chip", primary: true }),
    button("Play", () => void play(), { icon: "play" }),
    button("Verify", verify, { icon: "check" }),
  );
  const side = h(
    "div",
    { class: "side" },
    card("Target", choices.element, actions, job.status, job.failure),
    result,
  );
  root.replaceChildren(
    h("div", { class: "workbench" }, files.element, editorPane(workspace, editor), side, output.element),
  );
  workspace.watch((change) => change === "text" || editor.refresh());
}

function editorPane(workspace: Workspace, editor: Editor) {
  const [name, format] = [h("h2"), button("Format", () => void editor.format())];
  workspace.watch(() => {
    name.textContent = workspace.document.path;
    format.hidden = !workspace.document.path.endsWith(".ply");
  });
  return h(
    "section",
    { class: "pane source", "aria-label": "Editor" },
    h(
      "header",
      {},
      name,
      format,
      button("Rename", () => renameOpenFile(workspace)),
      button("Delete", () => void deleteOpenFile(workspace)),
    ),
    h("div", { class: "editor" }, editor.view.dom),
    h("footer", { class: "keys-hint" }, `${KEYS_HINT} · Ctrl+Enter builds`),
  );
}
