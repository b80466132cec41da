// An editor for a project's files, which has the compiler check each change.

import "./editor.css";

import { setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";

import { tell } from "../shell/messages";
import type { Document, Findings, Place } from "../toolchain/api";
import { explain, headline, quickCompiler, startCompiler } from "../toolchain/compiler";
import { assistance } from "./assistance";
import { basics, plyBasics } from "./basics";
import { setTokens, tokenColours } from "./tokens";

const PAUSE_MS = 150;
/** How long an outdated check may go on before its worker is ended. */
const PATIENCE_MS = 1500;

export const KEYS_HINT = "Esc, then Tab, leaves the editor · F1 explains a name";

export interface Owner {
  /** The open file. Its text is the editor's, as the owner has heard of each edit. */
  document(): Document;
  onEdit(text: string): void;
  onFindings(findings: Findings): void;
}

export class Editor {
  readonly view = new EditorView();
  readonly #compiler = startCompiler();
  /** Of the files that are not shown, so that each keeps its history and cursor. */
  readonly #states = new Map<string, EditorState>();
  #path: string | undefined;
  #pause: ReturnType<typeof setTimeout> | undefined;
  #checking: AbortController | undefined;
  /** Counts the changes, and tells which of them the colours and errors are of. */
  #version = 0;
  #shownVersion = 0;

  constructor(
    private readonly owner: Owner,
    private readonly extension: Extension = [],
  ) {}

  /** Catches up with the owner, whose open file or project has changed. */
  refresh() {
    const { project, path } = this.owner.document();
    const text = project.files[path] ?? "";
    if (path !== this.#path || text !== this.view.state.doc.toString()) {
      if (this.#path !== undefined) this.#states.set(this.#path, this.view.state);
      const kept = this.#states.get(path);
      this.view.setState(kept?.doc.toString() === text ? kept : this.#newState(path, text));
      this.view.dispatch({
        effects: EditorView.scrollIntoView(this.view.state.selection.main, { y: "center" }),
      });
      this.#path = path;
      if (this.view.state.field(tokenColours).size === 0) void this.#colour(path, text);
    }
    this.#checkSoon();
  }

  select({ from, to }: Place) {
    const [anchor, head] = [this.#within(from), this.#within(to)];
    this.view.dispatch({
      selection: { anchor, head },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
    this.view.focus();
  }

  async format() {
    const { doc, selection } = this.view.state;
    try {
      const insert = await quickCompiler.call("format", { document: this.owner.document() });
      if (this.view.state.doc !== doc || insert === doc.toString()) return;
      const formatted = this.view.state.toText(insert);
      const line = formatted.line(Math.min(doc.lineAt(selection.main.head).number, formatted.lines));
      this.view.dispatch({ changes: { from: 0, to: doc.length, insert }, selection: { anchor: line.from } });
      await this.#colour(this.owner.document().path, insert);
    } catch (error) {
      tell(`The file cannot be formatted. ${headline(error)}`, "warning");
    }
  }

  #newState(path: string, doc: string) {
    const format = () => (void this.format(), true);
    const forPly = [
      plyBasics,
      assistance(this.#compiler, () => this.owner.document()),
      keymap.of([{ key: "Shift-Alt-f", run: format }]),
    ];
    const onUpdate = EditorView.updateListener.of(({ docChanged, state }) => {
      if (!docChanged) return;
      this.owner.onEdit(state.doc.toString());
      this.#checkSoon();
    });
    const label = EditorView.contentAttributes.of({ "aria-label": `Text of ${path}` });
    const extensions = [
      this.extension,
      path.endsWith(".ply") ? forPly : [],
      basics,
      tokenColours,
      label,
      onUpdate,
    ];
    return EditorState.create({ doc, extensions });
  }

  #within(offset: number) {
    return Math.min(offset, this.view.state.doc.length);
  }

  /** From syntax alone, which is sooner than a check. */
  async #colour(path: string, text: string) {
    if (!path.endsWith(".ply")) return;
    const { doc } = this.view.state;
    const tokens = await quickCompiler.call("highlight", { text }).catch(() => undefined);
    if (tokens && this.view.state.doc === doc && this.#shownVersion !== this.#version)
      this.view.dispatch({ effects: setTokens.of(tokens) });
  }

  #checkSoon() {
    const outdated = this.#checking;
    if (outdated) setTimeout(() => outdated.abort(), PATIENCE_MS);
    this.#version++;
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => void this.#check(), PAUSE_MS);
  }

  async #check() {
    if (this.#checking) return;
    const { signal } = (this.#checking = new AbortController());
    const [document, version] = [this.owner.document(), this.#version];
    const findings = await this.#compiler.call("check", { document }, { signal }).catch((error: unknown) => ({
      problems: [{ isError: true, message: explain(error), place: null }],
      tokens: null,
      parameters: null,
    }));
    this.#checking = undefined;
    if (version !== this.#version) this.#checkSoon();
    else this.#show(findings);
  }

  #show(findings: Findings) {
    this.#shownVersion = this.#version;
    const diagnostics = findings.problems.flatMap(({ isError, message, place }) => {
      if (!place || place.path !== this.#path) return [];
      const severity = isError ? ("error" as const) : ("warning" as const);
      return { from: this.#within(place.from), to: this.#within(place.to), severity, message };
    });
    const effects = findings.tokens ? setTokens.of(findings.tokens) : [];
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics), { effects });
    this.owner.onFindings(findings);
  }
}
