// Compare: one source, and what each CPU makes of it.

import "./compare.css";

import { keymap } from "@codemirror/view";

import { Editor, KEYS_HINT } from "../editor/editor";
import { problemList } from "../editor/problems";
import { h } from "../shell/dom";
import { button } from "../shell/widgets";
import type { Comparison, Findings } from "../toolchain/api";
import { quickCompiler, startCompiler } from "../toolchain/compiler";
import { Job } from "../toolchain/job";
import { Column } from "./column";
import { lightLine, pointing } from "./pointer";
import { documentOf, PATH } from "./sample";
import { sizeReport } from "./sizes";
import { SampleStore } from "./store";
import { toolbar } from "./toolbar";

export async function mount(root: HTMLElement) {
  root.append(h("p", { class: "muted", role: "status" }, "Fetching the compiler…"));
  const catalogue = await quickCompiler.call("catalogue", {});
  const [store, compiler, job] = [new SampleStore(), startCompiler(), new Job()];
  const [cpus, remarks, report] = [h("div", { class: "cpus" }), h("div", { class: "remarks" }), h("div")];
  const problems = h("div", { class: "faults", hidden: true });
  let [columns, line]: [Column[], number] = [[], 0];

  function point(at: number, from?: Column) {
    if (at === line) return;
    lightLine(editor.view, (line = at));
    for (const column of columns) column.light(line, column !== from);
  }

  function show(comparison: Comparison) {
    columns = comparison.listings.map((listing) => new Column(listing, point));
    cpus.replaceChildren(...columns.map((column) => column.element));
    for (const column of columns) column.light(line, true);
    remarks.replaceChildren(...remarksOn(comparison));
    report.replaceChildren(sizeReport(comparison));
    root.classList.remove("outdated");
  }

  async function compare() {
    const params = { project: documentOf(store.sample).project, input: store.sample.input };
    const comparison = await job.run((signal, step) =>
      compiler.call("compare", params, {
        signal,
        onProgress: (cpu) => step(`Compiling for the ${cpu.toUpperCase()}`),
      }),
    );
    if (comparison) show(comparison);
  }

  /** Each change is checked first, and compared only if it has no error. */
  function onFindings({ problems: found }: Findings) {
    problems.replaceChildren(problemList(found, (place) => editor.select(place)));
    problems.hidden = found.length === 0;
    if (!found.some((problem) => problem.isError)) void compare();
  }

  function outdate() {
    job.reset();
    root.classList.add("outdated");
  }

  const editor = new Editor(
    {
      document: () => documentOf(store.sample),
      onEdit: (text) => (store.change({ text }), outdate()),
      onFindings,
    },
    [pointing(point), keymap.of([{ key: "Mod-Enter", run: () => (void compare(), true) }])],
  );
  const refresh = () => (outdate(), editor.refresh());
  const tools = toolbar(store, catalogue, job.status, refresh);

  const source = h(
    "section",
    { class: "pane", "aria-label": "Source" },
    h(
      "header",
      {},
      h("h2", {}, PATH),
      button("Compile", () => void compare()),
      button("Format", () => void editor.format()),
    ),
    h("div", { class: "editor" }, editor.view.dom),
    problems,
    h("footer", { class: "keys-hint" }, KEYS_HINT),
  );
  store.follow(() => {
    if (!source.isConnected)
      root.replaceChildren(
        tools.element,
        tools.note,
        job.failure,
        h("div", { class: "bench" }, source, cpus),
        remarks,
        report,
      );
    line = 0;
    tools.refresh();
    refresh();
  });
}

function remarksOn({ failures, listings }: Comparison): HTMLElement[] {
  const remark = (kind: string, cpu: string, text: string) =>
    h("pre", { class: `report ${kind}` }, h("b", {}, `On the ${cpu.toUpperCase()}: `), text.trimEnd());
  return [
    ...failures.map(({ cpu, message }) => remark("error", cpu, message)),
    ...listings.flatMap(({ cpu, run }) => ("cause" in run ? remark("warning", cpu, run.cause) : [])),
  ];
}
