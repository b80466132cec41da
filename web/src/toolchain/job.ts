// Long work, with its progress, a way to cancel it, and the reason if it fails.

import "./job.css";

import { h } from "../shell/dom";
import { button } from "../shell/widgets";
import { explain } from "./compiler";

/** Without a share, the bar only shows that something is going on. */
export type Step = (text: string, share?: number) => void;

export class Job {
  readonly #text = h("span", { role: "status", class: "muted" });
  readonly #bar = h("progress", { hidden: true, "aria-label": "Progress" });
  readonly #cancel = button("Cancel", () => this.#running?.abort());
  readonly status = h("div", { class: "job" }, this.#text, this.#bar, this.#cancel);
  readonly failure = h("pre", { class: "report error", role: "alert", tabindex: 0, hidden: true });
  #running: AbortController | undefined;

  constructor() {
    this.#cancel.hidden = true;
  }

  /** Ends the work under way, if any. Gives nothing if this work fails or is ended in its turn. */
  async run<T>(work: (signal: AbortSignal, step: Step) => Promise<T>): Promise<T | undefined> {
    this.#running?.abort();
    const running = (this.#running = new AbortController());
    const { signal } = running;
    const starter = document.activeElement;
    const step: Step = (text, share) => {
      if (signal.aborted) return;
      this.#text.textContent = text;
      if (share === undefined) this.#bar.removeAttribute("value");
      else this.#bar.value = share;
    };
    this.failure.hidden = true;
    this.#bar.hidden = this.#cancel.hidden = false;
    step("Starting");
    try {
      const result = await work(signal, step);
      return signal.aborted ? undefined : result;
    } catch (error) {
      if (!signal.aborted) [this.failure.textContent, this.failure.hidden] = [explain(error), false];
      return undefined;
    } finally {
      if (this.#running === running) {
        if (document.activeElement === this.#cancel && starter instanceof HTMLElement) starter.focus();
        this.#bar.hidden = this.#cancel.hidden = true;
        this.#text.textContent = signal.aborted ? "Cancelled." : "";
      }
    }
  }

  /** Ends the work under way, and forgets how the last ended. */
  reset() {
    this.#running?.abort();
    this.#running = undefined;
    this.#text.textContent = "";
    this.failure.hidden = this.#bar.hidden = this.#cancel.hidden = true;
  }
}
