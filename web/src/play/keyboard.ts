// A machine's keys on the page, laid out as far as their labels tell.

import { h } from "../shell/dom";
import type { Key } from "./api";
import { rove } from "./roving";

/** Each machine has some of these. Its joysticks, shifted keys and the like are left out. */
const TYPEWRITER = [
  "ESC RUN/STOP BREAK 1 2 3 4 5 6 7 8 9 0 - DEL BACKSPACE CLEAR",
  "Q W E R T Y U I O P + =",
  "A S D F G H J K L : ; RETURN ENTER",
  "Z X C V B N M , . / ?",
  "F1 F3 F5 F7 SPACE LEFT UP DOWN RIGHT",
].map((row) => row.split(" "));

const CHANNEL_F = [
  ["RESET", "1", "2", "3", "4"],
  ["TWIST LEFT", "UP", "TWIST RIGHT"],
  ["LEFT", "DOWN", "RIGHT"],
  ["PULL", "PUSH"],
];

/** A terminal has no keys of its own, so these are sent as the visitor's. */
const TERMINAL: Record<string, string | undefined> = { BACKSPACE: "Backspace", RETURN: "Enter", SPACE: " " };
const ARROWS: Record<string, string | undefined> = { UP: "↑", DOWN: "↓", LEFT: "←", RIGHT: "→" };

export function keyboard(labels: string[], strike: (key: Key) => void): HTMLElement {
  const keyFor = (name: string): Key | undefined => {
    if (labels.length === 0) {
      const host = name.length === 1 ? name.toLowerCase() : TERMINAL[name];
      return host === undefined ? undefined : { host };
    }
    // The C128's ENTER is on its keypad.
    const label = labels.find((label) => label.toUpperCase() === name);
    return label === undefined || (name === "ENTER" && labels.includes("RETURN")) ? undefined : { label };
  };
  const cap = (name: string) => {
    const key = keyFor(name);
    if (!key) return [];
    const width = name === "SPACE" ? "widest" : name.length > 2 && !ARROWS[name] ? "wide" : "";
    const attributes = {
      type: "button",
      class: `key ${width}`,
      "aria-label": name,
      onclick: () => strike(key),
    };
    return [h("button", attributes, ARROWS[name] ?? name)];
  };
  const isController = labels.includes("PUSH");
  const rows = (isController ? CHANNEL_F : TYPEWRITER).map((row) => row.flatMap(cap));
  const element = h(
    "div",
    {
      class: isController ? "keyboard controller" : "keyboard",
      role: "group",
      "aria-label": "The machine's keys",
    },
    ...rows.map((row) => h("div", {}, ...row)),
  );
  rove(element, rows.flat());
  return element;
}
