// One CPU's instructions.

import { h } from "../shell/dom";
import type { Instruction, Listing } from "../toolchain/api";

/** A listing may have tens of thousands of rows, so all but its first pages are made as they come into view. */
const PAGE_ROWS = 200;
const PAGES_AT_ONCE = 4;

type Row = { name: string; bytes: number } | { label: string } | Instruction;

const figure = (number: number) => number.toLocaleString("en");

export class Column {
  readonly element: HTMLElement;
  readonly #rows: Row[];
  readonly #scroller: HTMLElement;
  readonly #footer = h("footer");
  #line = 0;

  constructor(
    listing: Listing,
    private readonly onPoint: (line: number, from: Column) => void,
  ) {
    const name = listing.cpu.toUpperCase();
    this.#rows = listing.functions.flatMap(({ name, bytes, instructions }): Row[] => [
      { name, bytes },
      ...instructions.flatMap((it): Row[] => [
        ...(it.label ? [{ label: it.label }] : []),
        ...(it.text ? [it] : []),
      ]),
    ]);
    this.#scroller = h("div", { class: "listing", tabindex: 0, role: "group", "aria-label": "Instructions" });
    this.#addPages();
    this.element = h(
      "section",
      { class: "pane cpu", "aria-label": name },
      h(
        "header",
        {},
        h("h2", {}, name),
        h("span", {}, h("b", {}, figure(listing.bytes)), " bytes"),
        run(listing.run),
      ),
      h("div", { class: "legend" }, h("span", {}, "bytes"), h("span", {}, "cycles")),
      this.#scroller,
      this.#footer,
    );
  }

  /** Lights the instructions of a source line, and unless told not to, brings them into view. */
  light(line: number, scrolls: boolean) {
    this.#line = line;
    for (const row of this.#scroller.querySelectorAll(".lit")) row.classList.remove("lit");
    for (const row of this.#scroller.querySelectorAll(`[data-lines~="${line}"]`)) row.classList.add("lit");
    const isLit = (row: Row): row is Instruction => "lines" in row && row.lines.includes(line);
    const lit = this.#rows.filter(isLit);
    const sum = (key: "bytes" | "cycles") => figure(lit.reduce((sum, it) => sum + it[key], 0));
    const cost = lit.length > 0 ? `${sum("bytes")} bytes, ${sum("cycles")} cycles` : "no code";
    this.#footer.textContent = line > 0 ? `Line ${line}: ${cost}` : "Point at a line";
    if (scrolls && lit.length > 0) this.#reveal(this.#rows.findIndex(isLit), this.#rows.findLastIndex(isLit));
  }

  #reveal(first: number, last: number) {
    const { scrollTop, clientHeight, firstElementChild } = this.#scroller;
    const height = (firstElementChild?.clientHeight ?? 0) / Math.min(PAGE_ROWS, this.#rows.length);
    const [top, bottom] = [first * height, (last + 1) * height];
    if (top < scrollTop || bottom > scrollTop + clientHeight)
      this.#scroller.scrollTop = top - Math.max(height, (clientHeight - (bottom - top)) / 2);
  }

  #addPages() {
    for (let start = 0; start < this.#rows.length; start += PAGE_ROWS) {
      const rows = this.#rows.slice(start, start + PAGE_ROWS);
      const page = this.#scroller.appendChild(
        h("div", { style: `height: calc(${rows.length} * var(--row))` }),
      );
      const fill = () => page.replaceChildren(...rows.map((row) => this.#draw(row)));
      if (start < PAGES_AT_ONCE * PAGE_ROWS) fill();
      else whenNear(page, this.#scroller, fill);
    }
  }

  #draw(row: Row): HTMLElement {
    if ("name" in row)
      return h(
        "div",
        { class: "function", title: row.name },
        h("span", {}, row.name),
        h("span", {}, figure(row.bytes)),
      );
    if (!("lines" in row)) return h("div", { class: "label" }, h("span", {}, `${row.label}:`));
    const [, mnemonic, operands] = /^(\S*)(.*?)\s*(?: ; .*)?$/.exec(row.text) ?? [];
    const [line] = row.lines;
    return h(
      "div",
      {
        class: row.lines.includes(this.#line) ? "instruction lit" : "instruction",
        title: row.text,
        "data-lines": row.lines.join(" "),
        onmousemove: () => line && this.onPoint(line, this),
      },
      h("span", {}, h("span", { class: "token-function" }, mnemonic), operands),
      h("span", {}, String(row.bytes)),
      h("span", {}, String(row.cycles)),
    );
  }
}

function whenNear(element: Element, root: Element, act: () => void) {
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      act();
    },
    { root, rootMargin: "100%" },
  );
  observer.observe(element);
}

function run(run: Listing["run"]) {
  if ("cause" in run) return h("p", { title: run.cause }, "did not return");
  return h(
    "p",
    {},
    h("span", {}, `gives ${run.result}`),
    h("span", {}, h("b", {}, figure(run.cycles)), " cycles"),
  );
}
