// The size report: a column of bytes for each CPU.

import { h } from "../shell/dom";
import { download } from "../shell/files";
import { button, card } from "../shell/widgets";
import type { Comparison } from "../toolchain/api";

/** Of each kind. The downloaded report has all. */
const MOST_ROWS = 100;

export function sizeReport({ listings, sizes, page }: Comparison): HTMLElement {
  const section = ({ title, rows }: Comparison["sizes"][number]) => {
    const largest = rows
      .flatMap(([, bytes]) => bytes)
      .reduce((most: number, it) => Math.max(most, it ?? 0), 1);
    const headings = [title, ...listings.map(({ cpu }) => cpu.toUpperCase())];
    const more = rows.length - MOST_ROWS;
    return h(
      "tbody",
      {},
      h("tr", { class: "heading" }, ...headings.map((text) => h("th", { scope: "col" }, text))),
      ...rows.slice(0, MOST_ROWS).map(([name, bytes]) => row(name, bytes, largest)),
      more > 0 && h("tr", {}, h("th", { class: "muted" }, `and ${more} more`)),
    );
  };
  const note =
    "In bytes. A function is charged what it caused, wherever it was inlined. The smallest of a row is marked.";
  return card(
    "Size report",
    h("p", { class: "muted" }, note),
    h("table", { class: "sizes" }, ...sizes.map(section)),
    h(
      "div",
      { class: "row" },
      button("Download the full report", () => download("size.html", page), { icon: "download" }),
    ),
  );
}

function row(name: string, sizes: (number | null)[], largest: number) {
  const present = sizes.filter((bytes) => bytes !== null);
  const [least, most] = [Math.min(...present), Math.max(...present)];
  const cell = (bytes: number | null) =>
    h(
      "td",
      { class: bytes === least && least < most && "least" },
      bytes?.toLocaleString("en") ?? "–",
      h("i", { style: `width: ${(100 * (bytes ?? 0)) / largest}%` }),
    );
  return h("tr", {}, h("th", { scope: "row" }, name), ...sizes.map(cell));
}
