// The source line that is pointed at: by the mouse, or else by the cursor.

import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

const light = StateEffect.define<number>();

const litLine = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(lit, { effects, changes, newDoc }) {
    const line = effects.find((effect) => effect.is(light))?.value;
    if (line === undefined) return lit.map(changes);
    return Decoration.set(
      line > newDoc.lines ? [] : Decoration.line({ class: "lit" }).range(newDoc.line(line).from),
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

export function pointing(onPoint: (line: number) => void): Extension {
  const pointAt = (view: EditorView, offset: number) => onPoint(view.state.doc.lineAt(offset).number);
  return [
    litLine,
    EditorView.domEventObservers({
      mousemove: ({ clientY }, view) =>
        pointAt(view, view.lineBlockAtHeight(clientY - view.documentTop).from),
    }),
    EditorView.updateListener.of(({ selectionSet, view }) => {
      if (selectionSet) pointAt(view, view.state.selection.main.head);
    }),
  ];
}

export function lightLine(view: EditorView, line: number) {
  view.dispatch({ effects: light.of(line) });
}
