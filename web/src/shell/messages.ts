// Short messages at the foot of the page.

import { h } from "./dom";
import { iconButton } from "./widgets";

const WARNING_MS = 10_000;
const MOST_SHOWN = 3;

const tray = h("div", { class: "messages" });
document.body.append(tray);

/** An error stays until it is dismissed. */
export function tell(text: string, kind: "warning" | "error") {
  const message = h(
    "div",
    { class: `notice ${kind}`, role: "alert" },
    h("span", {}, text),
    iconButton("close", "Dismiss", () => message.remove()),
  );
  const others = [...tray.children].filter((shown) => shown.textContent !== text);
  tray.replaceChildren(...others.slice(1 - MOST_SHOWN), message);
  if (kind === "warning") setTimeout(() => message.remove(), WARNING_MS);
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The toolchain's messages are clauses, which quote in backticks. This makes a sentence of one. */
export function sentence(message: string): string {
  const clause = message.replace(/`([^`]*)`/g, "“$1”");
  return clause.charAt(0).toUpperCase() + clause.slice(1) + (/[.!?]$/.test(clause) ? "" : ".");
}
