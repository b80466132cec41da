// The 64 squares that the visitor moves men on: by dragging, by two clicks, or by the arrow keys and Enter.
// It either draws the men itself, or lies unseen over a machine's own picture.

import { h } from "../shell/dom";
import { dialog } from "../shell/widgets";
import type { Choice, Send, State } from "./api";
import { drawMan, nameOf } from "./men";
import { rove } from "./roving";

export const FILES = ["a", "b", "c", "d", "e", "f", "g", "h"];
const E2 = 12;
/** A pointer that moves less than this, in pixels, has clicked. */
const DRAG_DISTANCE = 5;
const SLIDE = { duration: 220, easing: "ease-out" };

const nameOfSquare = (square: number) => `${FILES[square % 8] ?? ""}${Math.floor(square / 8) + 1}`;

export class Board {
  readonly element: HTMLElement;
  /** The square of the man in hand. */
  picked: number | undefined;
  readonly #squares: HTMLButtonElement[];
  /** Undefined for a program that plays no chess, whose squares are only touched. */
  #state: State | undefined;
  #men = "";
  #wasDragged = false;

  constructor(
    private readonly send: Send,
    private readonly look: "wood" | "lcd" | "overlay",
  ) {
    this.#squares = Array.from({ length: 64 }, (_, square) => {
      const [file, rank] = [square % 8, Math.floor(square / 8)];
      const button = h("button", {
        type: "button",
        class: (file + rank) % 2 ? "square light" : "square dark",
        "data-square": nameOfSquare(square),
        "aria-label": nameOfSquare(square),
        tabindex: -1,
        onpointerdown: (event) => this.#grab(square, event),
        // A pointer's click has been dealt with; this is the keyboard's.
        onclick: (event) => event.detail === 0 && this.#choose(square),
      });
      button.style.setProperty("--file", String(file));
      button.style.setProperty("--rank", String(rank));
      return button;
    });
    const onkeydown = ({ key }: KeyboardEvent) => key === "Escape" && this.#pick(undefined);
    const attributes = { class: `board ${look}`, role: "group", "aria-label": "Chessboard", onkeydown };
    this.element = h("div", attributes, ...this.#squares);
    // On a screen, the arrow keys move the machine's own cursor.
    if (look !== "overlay") rove(this.element, this.#squares, this.#squares[E2]);
  }

  setState(state: State) {
    this.#state = state;
    this.element.classList.toggle("turned", state.boardArea?.isTurned ?? state.saved.isTurned);
    this.#pick(this.#movesFrom(this.picked).length > 0 ? this.picked : undefined);
  }

  /** With `slides`, the man of the last move glides to his square, unless he was dragged there. */
  setMen(men: string, slides = false) {
    const before = this.#men;
    if (men === before) return;
    this.#men = men;
    for (const [square, button] of this.#squares.entries()) {
      const letter = men.charAt(square);
      if (letter === before.charAt(square)) continue;
      button.ariaLabel = [nameOfSquare(square), nameOf(letter)].filter(Boolean).join(", ");
      const drawn = letter === "*" ? h("span", { class: "mark" }) : drawMan(letter);
      if (this.look !== "overlay") button.replaceChildren(drawn ?? "");
    }
    const [from = 0, to = 0] = this.#state?.lastMove ?? [];
    const hasMoved =
      from !== to && before.charAt(from) === men.charAt(to) && before.charAt(to) !== men.charAt(to);
    if (slides && hasMoved && !this.#wasDragged) this.#slide(from, to);
    this.#wasDragged = false;
  }

  #slide(from: number, to: number) {
    const [start, end] = [this.#squares[from], this.#squares[to]];
    if (!start || !end || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const translate = `${start.offsetLeft - end.offsetLeft}px ${start.offsetTop - end.offsetTop}px`;
    end.firstElementChild?.animate({ translate: [translate, "0 0"], zIndex: [2, 2] }, SLIDE);
  }

  #movesFrom(square: number | undefined): Choice[] {
    const state = this.#state;
    if (!state || state.mode || state.isBusy || state.saved.isThinking) return [];
    return state.legalMoves.filter(({ from }) => from === square);
  }

  #pick(picked: number | undefined) {
    this.picked = picked;
    const [state, moves] = [this.#state, this.#movesFrom(picked)];
    for (const [square, button] of this.#squares.entries()) {
      const marks = {
        picked: square === picked,
        movable: this.#movesFrom(square).length > 0,
        reachable: moves.some(({ to }) => to === square),
        occupied: state?.men.charAt(square) !== ".",
        last: !state?.mode && state?.lastMove.includes(square),
        "pointed-at": state?.pointedAt.includes(square),
        check: !state?.mode && state?.kingInCheck === square,
      };
      for (const [name, isOn] of Object.entries(marks)) button.classList.toggle(name, isOn ?? false);
      button.ariaPressed = marks.picked ? "true" : null;
    }
  }

  #choose(square: number) {
    if (!this.#state || this.#state.mode) return this.send({ kind: "touch", square });
    const choices = this.#movesFrom(this.picked).filter(({ to }) => to === square);
    const canPick = square !== this.picked && this.#movesFrom(square).length > 0;
    this.#pick(canPick ? square : undefined);
    if (choices.length > 1) this.#askPromotion(choices);
    else if (choices[0]) this.send({ kind: "move", text: choices[0].text });
  }

  #askPromotion(choices: Choice[]) {
    const buttons = ["q", "r", "b", "n"].flatMap((piece) => {
      const choice = choices.find(({ promotion }) => promotion?.toLowerCase() === piece);
      if (!choice?.promotion) return [];
      const onclick = () => {
        asking.close();
        this.send({ kind: "move", text: choice.text });
      };
      return h(
        "button",
        { type: "button", "aria-label": nameOf(choice.promotion), onclick },
        drawMan(choice.promotion),
      );
    });
    const asking = dialog("Promote to", h("div", { class: "promotion" }, ...buttons));
    buttons[0]?.focus();
  }

  #grab(square: number, down: PointerEvent) {
    const button = this.#squares[square];
    if (down.button !== 0 || !button) return;
    const wasPicked = this.picked === square;
    if (!wasPicked) this.#choose(square);
    if (this.picked !== square) return;

    const ghost = h("div", { class: "ghost" }, drawMan(this.#men.charAt(square)));
    ghost.style.width = `${button.offsetHeight * 1.1}px`;
    const held = new AbortController();
    const on = (
      type: "pointermove" | "pointerup" | "pointercancel",
      listener: (event: PointerEvent) => void,
    ) => addEventListener(type, (event) => event.pointerId === down.pointerId && listener(event), held);
    const release = () => {
      held.abort();
      ghost.remove();
      button.classList.remove("lifted");
    };
    on("pointermove", ({ clientX, clientY }) => {
      if (!ghost.isConnected && Math.hypot(clientX - down.clientX, clientY - down.clientY) < DRAG_DISTANCE)
        return;
      if (!ghost.isConnected) document.body.append(ghost);
      button.classList.add("lifted");
      ghost.style.translate = `calc(${clientX}px - 50%) calc(${clientY}px - 50%)`;
    });
    on("pointercancel", release);
    on("pointerup", ({ clientX, clientY }) => {
      release();
      const under = document.elementFromPoint(clientX, clientY);
      const target = this.#squares.findIndex((other) => other.contains(under));
      const isMove = this.#movesFrom(square).some(({ to }) => to === target);
      this.#wasDragged = isMove;
      if (isMove) this.#choose(target);
      else if (wasPicked || target !== square) this.#pick(undefined);
    });
  }
}
