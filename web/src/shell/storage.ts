// What is kept over a reload, as JSON in the browser's local storage.

import { tell } from "./messages";

export class Stored<T> {
  readonly #key: string;
  #hasWarned = false;

  /** `what` completes "… could not be saved". `isValid` guards against what another version, or a person, has left. */
  constructor(
    name: string,
    private readonly what: string,
    private readonly isValid: (value: unknown) => value is T,
  ) {
    this.#key = `ply8.${name}`;
  }

  load(): T | undefined {
    let text;
    try {
      text = localStorage.getItem(this.#key);
    } catch {
      // The store is switched off, which the first save will say.
      return undefined;
    }
    if (text === null) return undefined;
    const value = parse(text);
    if (this.isValid(value)) return value;
    tell(`${this.what} could not be restored, because what the browser has kept is damaged.`, "error");
    return undefined;
  }

  /** Hears what other tabs save, so that this one's next save does not undo their work. */
  follow(listener: (value: T) => void) {
    addEventListener("storage", ({ key }) => {
      const value = key === this.#key ? this.load() : undefined;
      if (value !== undefined) listener(value);
    });
  }

  forget() {
    try {
      localStorage.removeItem(this.#key);
    } catch {
      // A store that is switched off holds nothing.
    }
  }

  /** The visitor is told once for each run of failures. */
  save(value: T) {
    try {
      localStorage.setItem(this.#key, JSON.stringify(value));
      this.#hasWarned = false;
    } catch (error) {
      const isFull = error instanceof DOMException && error.name === "QuotaExceededError";
      const text = `${this.what} could not be saved, because the browser's store is ${isFull ? "full" : "switched off"}.`;
      if (!this.#hasWarned)
        tell(`${text} Download what you want to keep before you leave the page.`, "error");
      this.#hasWarned = true;
    }
  }
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const isText = (value: unknown) => typeof value === "string";
