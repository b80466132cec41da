// A machine as it stands on the page.

import type { Machine, Send, Sight, State } from "./api";
import { chessComputer } from "./chess-computer";
import { screen, terminal } from "./computer";

export interface Stage<Shown = Sight> {
  element: HTMLElement;
  /** How to work it, in a sentence. */
  help: string;
  /** Whether the visitor's keyboard is the machine's. */
  takesKeys: boolean;
  show(sight: Shown): void;
  setState(state: State): void;
}

/** A machine's sights are all of one kind, so the first tells what it is. */
export function stageFor(machine: Machine, first: Sight, send: Send): Stage {
  switch (first.kind) {
    case "screen":
      return screen(machine, send);
    case "paper":
      return terminal(machine, send);
    case "board":
      return chessComputer(machine, first, send);
  }
}
