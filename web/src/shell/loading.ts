// How to load a machine's images.

import { strToU8 } from "fflate";

import type { NamedBytes } from "./files";

export const UNCHECKED = "These images have run only in emulators, and never on real hardware.";

export type Way = [heading: string, lines: string[]];

/** Without the copies that are laid out for MAME. */
export const forTheMachine = (images: NamedBytes[]) => images.filter(({ path }) => !path.startsWith("mame/"));

export function waysToLoad(forReal: string[], inMame: string[]): Way[] {
  const ways: Way[] = [
    ["On the machine", forReal],
    ["In MAME", inMame],
  ];
  return ways.filter(([, lines]) => lines.length > 0);
}

/** For the archive of the images. */
export function loadingNotes(title: string, ways: Way[]): NamedBytes {
  const paragraphs = [
    title,
    ...ways.map(([heading, lines]) => [`${heading}:`, ...lines].join("\n  ")),
    UNCHECKED,
  ];
  return { path: "README.txt", bytes: strToU8(`${paragraphs.join("\n\n")}\n`) };
}
