// Colours text by the classes that the compiler gives its tokens.

import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

import { type Child, h } from "../shell/dom";
import type { Token } from "../toolchain/api";

export const setTokens = StateEffect.define<Token[]>();

/** Until the compiler has seen an edit, the old colours move with the text. */
export const tokenColours = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(colours, { changes, effects }) {
    const tokens = effects.find((effect) => effect.is(setTokens))?.value;
    const mark = ([from, to, kind]: Token) => Decoration.mark({ class: `token-${kind}` }).range(from, to);
    return tokens ? Decoration.set(tokens.map(mark)) : colours.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** For code outside the editor. */
export function coloured(text: string, tokens: Token[]): Child[] {
  const pieces = tokens.flatMap(([from, to, kind], index) => [
    text.slice(tokens[index - 1]?.[1] ?? 0, from),
    h("span", { class: `token-${kind}` }, text.slice(from, to)),
  ]);
  return [...pieces, text.slice(tokens.at(-1)?.[1] ?? 0)];
}
