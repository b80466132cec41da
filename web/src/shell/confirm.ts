// Asks before something that cannot be undone.

import { h } from "./dom";
import { button, dialog } from "./widgets";

export function confirm(question: string, consequence: string, action: string): Promise<boolean> {
  const refuse = button("Cancel", () => shown.close());
  const agree = button(action, () => shown.close("yes"), { primary: true });
  const shown = dialog(question, h("p", {}, consequence), h("div", { class: "row" }, agree, refuse));
  refuse.focus();
  return new Promise((resolve) =>
    shown.addEventListener("close", () => resolve(shown.returnValue === "yes")),
  );
}
