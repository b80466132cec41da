// The choices that the command line has as options.

import { h } from "../shell/dom";
import { button, field } from "../shell/widgets";
import { type Catalogue, type Findings, type Opt, OPTS, type Parameter } from "../toolchain/api";
import { editParameters } from "./parameters";
import { addFiles } from "./transfer";
import { OWN_TARGET, type Workspace } from "./workspace";

const isBook = (path: string) => /\.pgn$/i.test(path);
const isSource = (path: string) => !/\.(pgn|toml|txt|md)$/i.test(path);

const option = (value: string, label = value) => h("option", { value }, label);

export function settings(workspace: Workspace, { machines, engines }: Catalogue) {
  /** A menu that follows the project. The empty value stands for `null`. */
  function menu(key: "target" | "opt" | "book" | "root" | "engine", choices: () => HTMLElement[]) {
    const onchange = () => workspace.choose({ [key]: (element.value || null) as Opt | null });
    const element = h("select", { onchange });
    workspace.watch((change) => {
      if (change === "text") return;
      element.replaceChildren(...choices());
      element.value = workspace.project[key] ?? "";
    });
    return element;
  }

  const files = (suits: (path: string) => boolean) =>
    workspace.paths.filter(suits).map((path) => option(path));
  const group = (label: string, areBare: boolean) =>
    h(
      "optgroup",
      { label },
      ...machines.filter((it) => it.isBare === areBare).map((it) => option(it.name, it.title)),
    );
  const target = menu("target", () => [
    ...files((path) => path === OWN_TARGET),
    group("Machines", false),
    group("Bare CPUs", true),
  ]);
  const opt = menu("opt", () => [option("", "Default"), ...OPTS.map((it) => option(it))]);
  const book = menu("book", () => [option("", "Bundled"), ...files(isBook)]);
  const root = menu("root", () => [option("", "None"), ...files(isSource)]);
  const engine = menu("engine", () => [option("", "Default"), ...engines.map((it) => option(it))]);

  async function addBook() {
    const [book] = await addFiles(workspace, ".pgn", false);
    if (book) workspace.choose({ book });
  }

  let known: Parameter[] = [];
  const parameters = button("", () => editParameters(workspace, known));
  parameters.disabled = true;
  workspace.watch(() => {
    const count = Object.keys(workspace.project.defines).length;
    parameters.textContent = count > 0 ? `Parameters (${count} set)` : "Parameters";
  });

  const element = h(
    "div",
    { class: "settings" },
    field("Machine", target),
    field("Optimise for", opt),
    field("Opening book", book),
    parameters,
    button("Add a book", () => void addBook(), { icon: "upload" }),
    h(
      "details",
      {},
      h("summary", { class: "muted" }, "What is built"),
      h(
        "div",
        { class: "stack" },
        field("Main file: an engine or a program", root),
        field("Bundled engine, or the one whose parameters yours takes", engine),
        assembly(workspace),
      ),
    ),
  );

  function showFindings(findings: Findings) {
    known = findings.parameters ?? [];
    parameters.disabled = false;
  }

  return { element, showFindings };
}

/** A tick for each file that may be linked with the main one. */
function assembly(workspace: Workspace) {
  const element = h("div", { class: "row" });
  let boxes: HTMLInputElement[] = [];
  const onchange = () =>
    workspace.choose({ assembly: boxes.filter((it) => it.checked).map((it) => it.value) });
  workspace.watch((change) => {
    if (change === "text") return;
    const { root, assembly } = workspace.project;
    const mayBeLinked = (path: string) => isSource(path) && !path.endsWith(".ply") && path !== root;
    const paths = workspace.paths.filter((path) => mayBeLinked(path) || assembly.includes(path));
    if (paths.join() !== boxes.map((box) => box.value).join()) {
      boxes = paths.map((value) => h("input", { type: "checkbox", value, onchange }));
      element.replaceChildren(
        ...boxes.map((box) => h("label", { class: "muted" }, box, ` Link ${box.value}`)),
      );
    }
    for (const box of boxes) box.checked = assembly.includes(box.value);
  });
  return element;
}
