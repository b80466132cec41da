// Sets the program's `param` constants, as `-D` does.

import { h } from "../shell/dom";
import { button, dialog } from "../shell/widgets";
import type { Parameter } from "../toolchain/api";
import type { Workspace } from "./workspace";

/** It has a menu of its own. */
const BOOK = "BOOK";

export function editParameters(workspace: Workspace, known: Parameter[]) {
  const defines = new Map(Object.entries(workspace.project.defines));
  const strays = [...defines.keys()]
    .filter((name) => !known.some((parameter) => parameter.name === name))
    .map((name) => ({ name, declaration: "", comment: "This program has no such parameter. Clear it." }));

  function row({ name, declaration, comment }: Parameter) {
    const [type, value] = declaration.split(/ = (.*)/);
    const oninput = () => {
      if (input.value.trim()) defines.set(name, input.value.trim());
      else defines.delete(name);
      workspace.choose({ defines: Object.fromEntries(defines) });
    };
    const input = h("input", {
      type: "text",
      value: defines.get(name),
      // The value that is known is the visitor's own, if there is one.
      placeholder: defines.has(name) ? undefined : value,
      spellcheck: "false",
      "aria-label": name,
      oninput,
    });
    const heading = h("code", {}, name, type && h("span", { class: "token-type" }, ` ${type}`));
    return h("label", {}, h("span", {}, heading, comment && h("small", { class: "muted" }, comment)), input);
  }

  const rows = [...strays, ...known.filter(({ name }) => name !== BOOK)].map(row);
  const oninput = () => {
    for (const it of rows) it.hidden = !it.textContent.toLowerCase().includes(filter.value.toLowerCase());
  };
  const filter = h("input", { type: "text", placeholder: "Filter", "aria-label": "Filter", oninput });
  const advice = "Values are written as in Ply. An empty field keeps the default.";
  const shown = dialog(
    "Parameters",
    h("p", { class: "muted" }, rows.length > 0 ? advice : "This program declares no `param`."),
    rows.length > 0 && filter,
    h("div", { class: "parameters" }, ...rows),
    h(
      "div",
      { class: "row" },
      button("Done", () => shown.close(), { primary: true }),
    ),
  );
  filter.focus();
}
