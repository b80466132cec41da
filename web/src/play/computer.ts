// A machine with a screen or a terminal, above its keys.

import { h } from "../shell/dom";
import type { Machine, PaperSight, ScreenSight, Send, State } from "./api";
import { Board } from "./board";
import { keyboard } from "./keyboard";
import type { Stage } from "./stage";

/** The picture is enlarged by whole pixels to about this size, and the browser smooths only the rest of the way. */
const CANVAS = [1280, 900] as const;

function cabinet(machine: Machine, send: Send, glass: HTMLElement, ...beside: HTMLElement[]) {
  Object.assign(glass, {
    tabIndex: 0,
    role: "application",
    ariaLabel: "The machine's screen, which takes your keys",
  });
  const keys = keyboard(machine.keys, (key) => send({ kind: "key", key }));
  return h("div", { class: "computer" }, h("div", { class: "monitor" }, glass, ...beside), keys);
}

export function screen(machine: Machine, send: Send): Stage<ScreenSight> {
  const [canvas, source] = [h("canvas", { "aria-hidden": "true" }), h("canvas")];
  const words = h("pre", { class: "visually-hidden screen-text" });
  const board = new Board(send, "overlay");
  const glass = h("div", { class: "glass" }, canvas, words, board.element);
  const element = cabinet(machine, send, glass);
  let area: State["boardArea"] = null;

  function arrange() {
    const { width, height } = source;
    const [[left, top], [across, down]] = area
      ? [area.corner, area.square]
      : [
          [0, 0],
          [1, 1],
        ];
    // The pixels of these machines are not square. The board's squares should be, as far as a television allows.
    const aspect = Math.min(Math.max(width / across / (height / down), 4 / 3), 1.6);
    element.style.setProperty("--aspect", String(aspect));
    board.element.hidden = !area;
    const percent = (part: number, whole: number) => `${(100 * part) / whole}%`;
    Object.assign(board.element.style, {
      left: percent(left, width),
      top: percent(top, height),
      width: percent(8 * across, width),
      height: percent(8 * down, height),
    });
  }

  return {
    element,
    takesKeys: true,
    help: machine.engine
      ? "Move the men on the picture, or use the keys: your keyboard is the machine's."
      : "Your keyboard is the machine's.",
    show({ width, height, rgba, text }) {
      if (source.width !== width || source.height !== height) {
        Object.assign(source, { width, height });
        canvas.width = width * Math.ceil(CANVAS[0] / width);
        canvas.height = height * Math.ceil(CANVAS[1] / height);
        arrange();
      }
      source.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(rgba), width, height), 0, 0);
      const context = canvas.getContext("2d");
      if (context) context.imageSmoothingEnabled = false;
      context?.drawImage(source, 0, 0, canvas.width, canvas.height);
      words.textContent = text.join("\n");
    },
    setState(state) {
      area = state.boardArea;
      board.setState(state);
      board.setMen(state.men);
      arrange();
    },
  };
}

export function terminal(machine: Machine, send: Send): Stage<PaperSight> {
  const paper = h("pre", { class: "screen-text" });
  const board = new Board(send, "wood");
  const element = cabinet(
    machine,
    send,
    h("div", { class: "glass paper" }, paper),
    ...(machine.engine ? [board.element] : []),
  );
  element.classList.add("terminal");
  return {
    element,
    takesKeys: true,
    help: machine.engine
      ? "Move the men on the board, and the move is typed for you. Or type: your keyboard is the terminal's."
      : "Your keyboard is the terminal's.",
    show({ lines }) {
      paper.replaceChildren(lines.join("\n"), h("span", { class: "caret" }));
    },
    setState(state) {
      board.setState(state);
      board.setMen(state.men, true);
    },
  };
}
