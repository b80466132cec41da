// The visitor's project and open file. It lives in the page and the browser's store, never in a worker.

import { isRecord, isText, Stored } from "../shell/storage";
import { type Document, OPTS, type Project } from "../toolchain/api";

export const OWN_TARGET = "target.toml";
const FIRST_MACHINE = "c64";

/** Paths stay inside the project's folder, and are valid on any system. Only a file's name has a dot. */
export const PATH = /^(\w[\w-]*\/)*\w[\w.-]*\.\w+$/;

const isTexts = (value: unknown) => isRecord(value) && Object.values(value).every(isText);

function isDocument(value: unknown): value is Document {
  if (!isRecord(value) || !isRecord(value.project)) return false;
  const { files, root, engine, target, opt, assembly, defines, book } = value.project;
  const paths: unknown[] = isRecord(files) ? Object.keys(files).filter((path) => PATH.test(path)) : [];
  return (
    isTexts(files) &&
    isTexts(defines) &&
    isText(target) &&
    Array.isArray(assembly) &&
    paths.length === Object.keys(files as object).length &&
    paths.includes(value.path) &&
    [root, book, ...(assembly as unknown[])].every((path) => path === null || paths.includes(path)) &&
    (engine === null || isText(engine)) &&
    [null, ...OPTS].some((known) => known === opt)
  );
}

const stored = new Stored("project", "Your project", isDocument);

/** Only the text of the open file, or anything else. */
export type Change = "text" | "other";

export class Workspace {
  #document: Document;
  readonly #listeners: ((change: Change) => void)[] = [];

  private constructor(document: Document) {
    this.#document = document;
    stored.follow((kept) => this.#show(kept, "other"));
  }

  static async restore(first: () => Promise<Project>): Promise<Workspace> {
    return new Workspace(stored.load() ?? opened(await first()));
  }

  /** Each change makes a new project, so one that was given out stays as it was. */
  get document(): Document {
    return this.#document;
  }

  get project(): Project {
    return this.#document.project;
  }

  get paths(): string[] {
    const depth = (path: string) => path.split("/").length;
    return Object.keys(this.project.files).sort((a, b) => depth(a) - depth(b) || a.localeCompare(b));
  }

  /** Calls `listener` now, and after each change. */
  watch(listener: (change: Change) => void) {
    this.#listeners.push(listener);
    listener("other");
  }

  replace(project: Project) {
    this.#change(opened(project));
  }

  open(path: string) {
    if (this.has(path)) this.#change({ project: this.project, path });
  }

  has(path: string): boolean {
    return Object.hasOwn(this.project.files, path);
  }

  choose(choices: Partial<Project>) {
    this.#change({ ...this.#document, project: { ...this.project, ...choices } });
  }

  edit(text: string) {
    this.#change(this.#with(this.#document.path, text), "text");
  }

  add(path: string, text: string) {
    this.#change(this.#with(path, text));
  }

  /** Without a new path, the file is deleted. It must not be the last. */
  move(old: string, path: string | null) {
    const follow = (it: string | null) => (it === old ? path : it);
    const { files, root, book, assembly, target } = this.project;
    const entries = Object.entries(files).map(([it, text]) => [follow(it), text] as const);
    const project = {
      ...this.project,
      files: Object.fromEntries(entries.filter((it): it is [string, string] => it[0] !== null)),
      root: follow(root),
      book: follow(book),
      assembly: assembly.map(follow).filter((it) => it !== null),
      target: follow(target) === target ? target : FIRST_MACHINE,
    };
    this.#change(path === null ? opened(project) : { project, path });
  }

  #with(path: string, text: string): Document {
    return { path, project: { ...this.project, files: { ...this.project.files, [path]: text } } };
  }

  #change(document: Document, change: Change = "other") {
    stored.save(document);
    this.#show(document, change);
  }

  #show(document: Document, change: Change) {
    this.#document = document;
    for (const listener of this.#listeners) listener(change);
  }
}

function opened(project: Project): Document {
  return { project, path: project.root ?? Object.keys(project.files)[0] ?? "" };
}
