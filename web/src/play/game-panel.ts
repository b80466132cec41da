// Beside the machine: whose move it is, the controls, and the moves so far.

import { confirm } from "../shell/confirm";
import { h } from "../shell/dom";
import { tell } from "../shell/messages";
import { button, card, field, select } from "../shell/widgets";
import type { Send, State } from "./api";
import { drawMan } from "./men";
import { openPgn, savePgn } from "./pgn";

const LEVELS = [
  "1 second",
  "5 seconds",
  "15 seconds",
  "30 seconds",
  "1 minute",
  "3 minutes",
  "endless",
  "fixed depth",
];

/** The headline, and what there is to add. */
function status(state: State): [string, string] {
  const [side, other] = state.isWhitesMove ? ["White", "Black"] : ["Black", "White"];
  const { isThinking, twoPlayers } = state.saved;
  const [number, isWhites, notation] = state.moves.at(-1) ?? [];
  const last = notation ? `after ${number ?? ""}${isWhites ? "." : "…"} ${notation}` : "";
  if (state.mode === "setUp") return ["Setting up", "Choose men with the machine's keys, and click squares."];
  if (state.mode === "verify") return ["Verifying", "Click a square, and the lamps name its man."];
  if (state.isBusy) return [isThinking ? "Moving…" : "Busy…", ""];
  if (isThinking) return ["Thinking…", [`as ${side}`, last].filter(Boolean).join(", ")];
  if (state.ending) {
    const [result, reason] = state.ending;
    return [
      result === "1/2-1/2" ? "Draw" : `${other} wins`,
      [`by ${reason}`, last].filter(Boolean).join(", "),
    ];
  }
  const headline = twoPlayers ? `${side} to move` : "Your move";
  const detail = state.advice
    ? `The machine suggests ${state.advice}.`
    : [!twoPlayers && `as ${side}`, last].filter(Boolean).join(", ");
  return [state.kingInCheck === null ? headline : `${headline}, in check`, detail];
}

function moveRows({ moves }: State): HTMLElement[] {
  const rows: HTMLElement[] = [];
  for (const [number, isWhites, notation] of moves) {
    if (isWhites || rows.length === 0) {
      rows.push(h("li", {}, h("span", { class: "number" }, `${number}.`), !isWhites && h("span", {}, "…")));
    }
    rows.at(-1)?.append(" ", h("span", { class: "move" }, notation));
  }
  return rows;
}

/** On a phone the panel lies far below the machine, so whose move it is goes into `above`. */
export function gamePanel(send: Send, above: HTMLElement) {
  let state: State | undefined;
  const [king, headline, detail] = [h("div", { class: "king" }), h("strong"), h("span", { class: "muted" })];
  const actions = {
    takeBack: button("Take back", () => send({ kind: "takeBack" }), { icon: "undo" }),
    hint: button("Hint", () => send({ kind: "hint" }), { icon: "hint" }),
    go: button("", () => send({ kind: state?.saved.isThinking ? "moveNow" : "go" }), { icon: "play" }),
    turn: button("Turn board", () => send({ kind: "turn" }), { icon: "turn" }),
  };
  const goLabel = actions.go.appendChild(h("span"));
  const level = select(
    LEVELS.map((time, index) => ({ value: String(index), label: `${index + 1}: ${time}` })),
    (value) => send({ kind: "level", level: Number(value) }),
  );
  const opponent = select(
    [
      { value: "1", label: "The machine" },
      { value: "2", label: "Two players" },
    ],
    (value) => send({ kind: "players", two: value === "2" }),
  );
  const typed = h("input", {
    type: "text",
    "aria-label": "Type a move",
    placeholder: "Type a move, such as Nf3",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const onsubmit = (event: Event) => {
    event.preventDefault();
    if (state?.saved.isThinking)
      return tell("The machine is still thinking. Move now cuts that short.", "warning");
    if (typed.value.trim()) send({ kind: "move", text: typed.value });
    typed.value = "";
  };
  const names = h("p", { class: "muted names" });
  const moves = h("ol", { class: "moves", tabindex: 0, "aria-label": "Moves" });

  const newGame = async () => {
    const isOpen = state && state.moves.length >= 2 && !state.ending;
    const loss = "Its moves are lost, unless you save them as PGN first.";
    if (!isOpen || (await confirm("Give up this game?", loss, "Start a new game"))) send({ kind: "newGame" });
  };

  const turn = h("div", { class: "turn", role: "status" }, king, h("div", {}, headline, detail));
  const game = card(
    "Game",
    h(
      "div",
      { class: "pairs" },
      ...Object.values(actions),
      field("Level", level),
      field("Opponent", opponent),
    ),
    button("New game", () => void newGame(), { icon: "plus" }),
  );
  const record = card(
    "Move list",
    names,
    moves,
    h("form", { onsubmit }, typed),
    h(
      "div",
      { class: "pairs" },
      button("Open PGN", () => openPgn(send), { icon: "upload" }),
      button("Save PGN", () => state && savePgn(state.saved.pgn), { icon: "download" }),
    ),
  );
  record.classList.add("record");
  const isNarrow = matchMedia("(max-width: 52rem)");
  const placeTurn = () => (isNarrow.matches ? above.append(turn) : game.firstElementChild?.after(turn));
  isNarrow.addEventListener("change", placeTurn);
  placeTurn();

  const element = h("aside", { class: "game-panel", "aria-label": "The game" }, game, record);
  // A button that is only marked as disabled keeps the focus, and its clicks end here.
  element.addEventListener(
    "click",
    (event) => (event.target as Element).closest("[aria-disabled=true]") && event.stopPropagation(),
    { capture: true },
  );

  return {
    element,
    /** Not for a program that plays no chess. */
    setShown(isShown: boolean) {
      element.hidden = turn.hidden = !isShown;
    },
    setState(now: State) {
      state = now;
      const { isThinking, twoPlayers } = now.saved;
      [headline.textContent, detail.textContent] = status(now);
      king.replaceChildren(drawMan(now.isWhitesMove ? "K" : "k") ?? "");
      king.classList.toggle("thinking", isThinking);
      goLabel.textContent = isThinking ? "Move now" : "Swap sides";
      const [isFree, canMove] = [!now.isBusy && now.mode !== "setUp", now.legalMoves.length > 0];
      const allow = (action: HTMLElement, isAllowed: boolean) =>
        (action.ariaDisabled = String(!isFree || !isAllowed));
      allow(actions.takeBack, now.moves.length > 0);
      allow(actions.hint, now.canHint && canMove && !isThinking);
      allow(actions.go, canMove);
      allow(actions.turn, now.canTurn && !isThinking);
      level.value = String(now.saved.level);
      opponent.value = twoPlayers ? "2" : "1";
      names.hidden = now.names.every((name) => name === null);
      names.textContent = now.names.map((name) => name ?? "You").join(" – ");
      const rows = moveRows(now);
      if (rows.map((row) => row.textContent).join("") !== moves.textContent) {
        moves.replaceChildren(...rows);
        moves.scrollTop = moves.scrollHeight;
      }
    },
  };
}
