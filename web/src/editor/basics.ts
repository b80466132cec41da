// The editing that needs no compiler.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentService, indentUnit } from "@codemirror/language";
import { lintKeymap } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  tooltips,
} from "@codemirror/view";

/** Esc lets Tab leave, also when it has just closed a completion that was not yet shown. */
const wayOut = EditorView.domEventObservers({
  keydown({ key }, view) {
    if (key === "Escape") view.setTabFocusMode(2000);
  },
});

export const basics: Extension = [
  wayOut,
  lineNumbers(),
  highlightActiveLine(),
  highlightActiveLineGutter(),
  highlightSpecialChars(),
  history(),
  bracketMatching(),
  search({ top: true }),
  tooltips({ position: "fixed" }),
  indentUnit.of("    "),
  keymap.of([
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...historyKeymap,
    ...searchKeymap,
    ...lintKeymap,
    indentWithTab,
  ]),
];

const CLOSING = /^\s*[}\])]/;

/** A guess while typing. The formatter has the last word. */
const byBrackets = indentService.of((context, position) => {
  const { state, simulatedBreak, unit } = context;
  const end = simulatedBreak === position ? position : state.doc.lineAt(position).from - 1;
  if (end < 0) return 0;
  const above = state.sliceDoc(state.doc.lineAt(end).from, end);
  const opens = ["{", "[", "("].includes(above.trimEnd().slice(-1));
  const closes = CLOSING.test(context.textAfterPos(position));
  const indent = context.countColumn(above, above.length - above.trimStart().length);
  return Math.max(0, indent + (Number(opens) - Number(closes)) * unit);
});

export const plyBasics: Extension = [
  closeBrackets(),
  byBrackets,
  indentOnInput(),
  EditorState.languageData.of(() => [
    {
      commentTokens: { line: "//" },
      // A lone `'` begins a label.
      closeBrackets: { brackets: ["(", "[", "{", '"'] },
      indentOnInput: new RegExp(`${CLOSING.source}$`),
    },
  ]),
];
