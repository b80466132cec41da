// The machines that `web/build` has made kits for, and the one that Build has handed over.

import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";

import { fetchBytes } from "../shell/files";
import { BUILT, type Kit, takeBuilt } from "../shell/handover";
import { isRecord, isText, Stored } from "../shell/storage";
import type { Saved } from "./api";

/** A row of `ply8 targets --json`. */
export interface Listed {
  name: string;
  title: string;
  cpu: string;
  clock: number;
}

const KITS = import.meta.glob<string>("../../generated/kits/*.kit", {
  query: "?url",
  import: "default",
  eager: true,
});
const LISTS = import.meta.glob<Listed[]>("../../generated/targets.json", { import: "default", eager: true });

const kitUrl = (name: string) => KITS[`../../generated/kits/${name}.kit`];

export const MACHINES = Object.values(LISTS)
  .flat()
  .filter(({ name }) => kitUrl(name))
  .sort((one, other) => one.title.localeCompare(other.title, "en", { numeric: true }));

/** Deflated, in base 64. */
const storedBuild = new Stored("play.build", "The machine that you built", isText);
let built: Kit | undefined;

/** Takes what Build has handed over, if anything, in place of the last one and its game. */
export function acceptBuilt(): boolean {
  const kit = takeBuilt();
  if (kit) {
    built = kit;
    storedBuild.save(btoa(strFromU8(deflateSync(kit), true)));
    storedGame(BUILT).forget();
  }
  return kit !== undefined;
}

export const hasBuilt = () => built !== undefined || storedBuild.load() !== undefined;

export async function kitOf(name: string): Promise<Kit> {
  const url = kitUrl(name);
  if (url) return fetchBytes(url);
  try {
    return (built ??= inflateSync(strToU8(atob(storedBuild.load() ?? "?"), true)));
  } catch {
    throw new Error("the machine that you built is no longer in the browser's store, so build it again");
  }
}

function isSaved(value: unknown): value is Saved {
  if (!isRecord(value)) return false;
  const { pgn, level, twoPlayers, isTurned, isThinking } = value;
  const isLevel = typeof level === "number" && Number.isInteger(level) && level >= 0 && level < 256;
  return (
    isText(pgn) && isLevel && [twoPlayers, isTurned, isThinking].every((flag) => typeof flag === "boolean")
  );
}

/** Each machine keeps a game of its own. */
export const storedGame = (name: string) => new Stored(`play.game.${name}`, "The game", isSaved);

export const lastChosen = new Stored("play.machine", "The choice of machine", isText);

export function describeCpu({ cpu, clock }: { cpu: string; clock: number }): string {
  return `${cpu.toUpperCase()} at ${Number((clock / 1e6).toFixed(2))} MHz`;
}
