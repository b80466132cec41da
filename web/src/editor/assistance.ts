// Hover and completion, as the compiler answers them.

import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { activateHover, type EditorView, hoverTooltip, keymap } from "@codemirror/view";

import { h } from "../shell/dom";
import type { Document } from "../toolchain/api";
import type { Compiler } from "../toolchain/compiler";
import { coloured } from "./tokens";

/** If the compiler fails here, so does the check of the same text, and that tells the visitor. */
const nothing = () => null;

/** An answer that comes later is of no use, and holds up the checks. */
const soon = () => ({ signal: AbortSignal.timeout(5000) });

export function assistance(compiler: Compiler, current: () => Document): Extension {
  async function hover(_: EditorView, offset: number) {
    const found = await compiler.call("hover", { document: current(), offset }, soon()).catch(nothing);
    if (!found) return null;
    const signature = h("pre", {}, ...coloured(found.signature, found.tokens));
    const dom = h("div", { class: "hover" }, signature, found.comment && h("p", {}, found.comment));
    return { pos: found.from, end: found.to, above: true, create: () => ({ dom }) };
  }

  async function complete(context: CompletionContext) {
    if (!context.explicit && !context.matchBefore(/(\w|\.|::)$/)) return null;
    const from = context.matchBefore(/\w+$/)?.from ?? context.pos;
    const found = await compiler
      .call("complete", { document: current(), offset: context.pos }, soon())
      .catch(nothing);
    const options = found?.map((it) => ({ label: it.name, type: it.class, detail: it.signature }));
    return options ? { from, options, validFor: /^\w*$/ } : null;
  }

  const hoverAtCursor = (view: EditorView) => {
    activateHover(view, view.state.selection.main.head, 1, {
      until: (change) => change.docChanged || change.selection !== undefined,
    });
    return true;
  };

  return [
    hoverTooltip(hover, { hideOnChange: true }),
    keymap.of([{ key: "F1", run: hoverAtCursor }]),
    autocompletion({
      override: [complete],
      icons: false,
      optionClass: ({ type = "" }) => `token-${type}`,
    }),
  ];
}
