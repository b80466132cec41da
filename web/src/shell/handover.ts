// How Build gives a machine to Play, without either loading the other.

import { go } from "./route";

/** What `ply8_drive::kit::Kit::to_bytes` makes of a build: its images, and all else that playing it needs. */
export type Kit = Uint8Array;

/** The name of that machine in Play. */
export const BUILT = "built";

let waiting: Kit | undefined;

/** Shows Play, with this machine switched on. */
export function playBuilt(kit: Kit) {
  waiting = kit;
  go("play", BUILT);
}

export function takeBuilt(): Kit | undefined {
  const kit = waiting;
  waiting = undefined;
  return kit;
}
