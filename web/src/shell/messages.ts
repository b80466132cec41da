// Short messages at the foot of the page.

import { h } from "./dom";
import { iconButton } from "./widgets";

const SHOWN_MS = 5000;
const MOST_SHOWN = 3;

const tray = h("div", { class: "messages" });
document.body.append(tray);

/** An error stays until it is dismissed. */
export function tell(text: string, kind: "info" | "warning" | "error" = "info") {
  const message = h(
    "div",
    { class: `notice ${kind}`, role: kind === "info" ? "status" : "alert" },
    h("span", {}, text),
    iconButton("close", "Dismiss", () => message.remove()),
  );
  const others = [...tray.children].filter((shown) => shown.textContent !== text);
  tray.replaceChildren(...others.slice(1 - MOST_SHOWN), message);
  if (kind !== "error") setTimeout(() => message.remove(), kind === "info" ? SHOWN_MS : 2 * SHOWN_MS);
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The toolchain's messages are clauses, which quote in backticks. This makes a sentence of one. */
export function sentence(message: string): string {
  const clause = message.replace(/`([^`]*)`/g, "“$1”");
  return clause.charAt(0).toUpperCase() + clause.slice(1) + (/[.!?]$/.test(clause) ? "" : ".");
}
