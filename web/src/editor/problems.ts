// A list of errors and warnings, each of which leads to its place.

import { h } from "../shell/dom";
import type { Place, Problem } from "../toolchain/api";

export function problemList(problems: Problem[], show: (place: Place) => void): HTMLElement {
  const item = ({ isError, message, place }: Problem) =>
    h(
      "li",
      { class: isError ? "error" : "warning" },
      h("b", {}, isError ? "error" : "warning"),
      h("span", {}, message),
      place && h("button", { class: "link", onclick: () => show(place) }, `${place.path}:${place.line}`),
    );
  return h("ul", { class: "problems", "aria-label": "Problems" }, ...problems.map(item));
}
