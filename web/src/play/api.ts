// The player module, `web/player`. Squares count from a1 = 0 by b1 = 1 to h8 = 63, and men are FEN's letters.

import type { NamedBytes } from "../shell/files";
import type { Kit } from "../shell/handover";

/** How many moves of a game have been entered, and how many it has. */
export type Progress = [number, number];

export interface PlayerApi {
  switchOn: { params: { kit: Kit; seed: number; saved?: Saved }; result: Machine; progress: Progress };
  tick: {
    params: { time: { elapsed: number; flatOut?: number }; commands: Command[] };
    result: Update;
    progress: Progress;
  };
}

export type Key = { label: string } | { host: string };

export type Command =
  | { kind: "move"; text: string }
  | { kind: "key"; key: Key; picked?: number }
  | { kind: "touch"; square: number }
  | { kind: "level"; level: number }
  | { kind: "players"; two: boolean }
  | { kind: "load"; name: string; bytes: Uint8Array }
  | { kind: "go" | "moveNow" | "takeBack" | "hint" | "turn" | "newGame" };

export type Send = (command: Command) => void;

export interface Machine {
  name: string;
  title: string;
  cpu: string;
  clock: number;
  /** Null for a program that plays no chess. */
  engine: string | null;
  romUsed: number;
  romSize: number;
  ramUsed: number;
  ramSize: number;
  keys: string[];
  images: NamedBytes[];
  startForReal: string[];
  startInMame: string[];
  lacksSystemFiles: boolean;
}

export interface Update {
  seconds: number;
  isHurrying: boolean;
  sight: Sight | null;
  state: State | null;
  tones: Tone[];
  notices: string[];
  stop: { cause: string; isFault: boolean } | null;
}

export type Tone = [start: number, seconds: number, hertz: number];
export type Point = [x: number, y: number];

export type Sight = ScreenSight | PaperSight | BoardSight;

export interface ScreenSight {
  kind: "screen";
  width: number;
  height: number;
  rgba: Uint8Array;
  text: string[];
}

export interface PaperSight {
  kind: "paper";
  lines: string[];
}

export interface BoardSight {
  kind: "board";
  lamps: [name: string, light: "off" | "on" | "blinking"][];
  lcd: string | null;
  robot: Robot | null;
}

/** In squares from the arm's shoulder. The first 64 places are the board's. */
export interface Robot {
  places: [Point, string | null][];
  joints: [Point, Point, Point, Point];
  height: number;
  isOpen: boolean;
  held: string | null;
}

export interface Choice {
  from: number;
  to: number;
  promotion: string | null;
  text: string;
}

export interface State {
  men: string;
  isWhitesMove: boolean;
  kingInCheck: number | null;
  legalMoves: Choice[];
  lastMove: number[];
  pointedAt: number[];
  advice: string | null;
  moves: [number: number, isWhites: boolean, notation: string][];
  ending: [result: string, reason: string] | null;
  names: [white: string | null, black: string | null];
  mode: "setUp" | "verify" | null;
  isBusy: boolean;
  canHint: boolean;
  canTurn: boolean;
  boardArea: { corner: Point; square: Point; isTurned: boolean } | null;
  saved: Saved;
}

export interface Saved {
  pgn: string;
  level: number;
  twoPlayers: boolean;
  isTurned: boolean;
  isThinking: boolean;
}
