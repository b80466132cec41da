// A Novag: its board, its lamps and its labelled keys.

import { h } from "../shell/dom";
import type { BoardSight, Machine, Send } from "./api";
import { Board, FILES } from "./board";
import { robotTable } from "./robot";
import { rove } from "./roving";
import type { Stage } from "./stage";

const RANKS = ["8", "7", "6", "5", "4", "3", "2", "1"];

/** The first name of a key or a lamp, and under it any others. */
function legend(label: string) {
  const [name = "", ...others] = label.split(" / ");
  return [h("span", {}, name), others.length > 0 && h("small", {}, others.join(" · "))];
}

export function chessComputer(machine: Machine, first: BoardSight, send: Send): Stage<BoardSight> {
  const board = new Board(send, first.lcd === null ? "wood" : "lcd");
  const table = first.robot && robotTable(board.element, first.robot);
  const lamps = new Map(
    first.lamps.map(([name]) => [name, h("i", { class: "lamp", role: "img", "data-lamp": name })]),
  );
  const edge = (labels: string[], kind: string) =>
    h("div", { class: `edge ${kind}` }, ...labels.map((label) => h("span", {}, label, lamps.get(label))));
  const indicators = [...lamps]
    .filter(([name]) => name.length > 1)
    .map(([name, lamp]) => h("div", {}, lamp, h("div", {}, ...legend(name))));

  let isBusy = false;
  const keys = machine.keys.map((label) => {
    // A key that waited for the arm would mean something else by then.
    const onclick = () => isBusy || send({ kind: "key", key: { label }, picked: board.picked });
    return h("button", { type: "button", class: "key", "aria-label": label, onclick }, ...legend(label));
  });
  const keypad = h("div", { class: "keypad", role: "group", "aria-label": "The machine's keys" }, ...keys);
  rove(keypad, keys);

  const kind = table ? "robot" : first.lcd === null ? "sensory" : "with-lcd";
  const element = h(
    "div",
    { class: `chess-computer ${kind}` },
    table?.element ??
      h("div", { class: "framed" }, edge(RANKS, "ranks"), board.element, edge(FILES, "files")),
    h("div", { class: "indicators", role: "group", "aria-label": "Lamps" }, ...indicators),
    !table && h("div", { class: "nameplate", "aria-hidden": "true" }, machine.title.replace("Novag ", "")),
    keypad,
  );

  const help = {
    robot: "Move a man, and the arm will answer.",
    sensory: "Move a man, and his squares are pressed for you. So are those that the lamps then point at.",
    "with-lcd": "Move a man, and his squares are touched for you.",
  };
  return {
    element,
    takesKeys: false,
    help: machine.engine ? help[kind] : "The squares and the keys are the machine's.",
    show(sight) {
      for (const [name, light] of sight.lamps) {
        const lamp = lamps.get(name);
        if (!lamp || lamp.dataset.light === light) continue;
        lamp.dataset.light = light;
        lamp.ariaLabel = light;
      }
      if (sight.lcd !== null) board.setMen(sight.lcd);
      if (sight.robot) {
        board.setMen(sight.robot.places.map(([, man]) => man ?? ".").join(""));
        table?.show(sight.robot);
      }
    },
    setState(state) {
      isBusy = state.isBusy;
      element.classList.toggle("turned", state.saved.isTurned);
      board.setState(state);
      if (kind === "sensory") board.setMen(state.men, true);
    },
  };
}
