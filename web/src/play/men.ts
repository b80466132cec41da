// Drawings of the chess men, in a square of 100 by 100, from back to front.

import { svg } from "../shell/dom";

const disc = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
const bar = (width: number, y: number, r = 4) =>
  `M${50 - width / 2} ${y}h${width}a${r} ${r} 0 0 1 0 ${2 * r}h${-width}a${r} ${r} 0 0 1 0 ${-2 * r}z`;
const foot = (width: number) => `M${50 - width / 2} 88v-5a7 7 0 0 1 7-7h${width - 14}a7 7 0 0 1 7 7v5z`;

/** The name, the solid parts, and the lines drawn on them. */
const MEN: Record<string, [string, string[], string?] | undefined> = {
  p: ["pawn", ["M43 52c0 10-3 18-10 24h34c-7-6-10-14-10-24z", disc(50, 34, 12), bar(20, 45, 3.5), foot(48)]],
  n: [
    "knight",
    [
      "M31 76c0-14 13-18 18-29c-5 3-10 3-14 6c-3 3-5 6-9 5c-4-1-8-5-7-9c2-6 8-11 11-18c1-3 4-6 7-8V12l10 8c20 1 29 21 26 56z",
      foot(56),
    ],
    "M38 33l-1.5 2.5M25 50l1-1M54 28c9 5 12 18 11 40",
  ],
  b: [
    "bishop",
    [
      "M42 64h16c0 5 2 9 6 12H36c4-3 6-7 6-12z",
      "M50 19c10 8 17 16 17 26c0 6-3 11-7 14H40c-4-3-7-8-7-14c0-10 7-18 17-26z",
      disc(50, 15, 5),
      bar(22, 58, 3.5),
      foot(54),
    ],
    "M50 35v14M44 41h12",
  ],
  r: [
    "rook",
    ["M36 40h28l3 36H33z", "M28 18h10v8h7v-8h10v8h7v-8h10v16l-7 7H35l-7-7z", bar(34, 69, 3.5), foot(56)],
  ],
  q: [
    "queen",
    [
      "M30 69L17 32l17 19l-1-29l12 26l5-30l5 30l12-26l-1 29l17-19l-13 37z",
      ...[disc(17, 31, 4.5), disc(33, 21, 4.5), disc(50, 16, 4.5), disc(67, 21, 4.5), disc(83, 31, 4.5)],
      bar(38, 68),
      foot(58),
    ],
  ],
  k: [
    "king",
    [
      "M47 8h6v6h6v6h-6v12h-6V20h-6v-6h6z",
      "M50 28c9 0 11 9 6 19l-6 11l-6-11c-5-10-3-19 6-19z",
      "M50 56c-4-22-32-24-32-7c0 9 9 12 13 20h38c4-8 13-11 13-20c0-17-28-15-32 7z",
      bar(38, 68),
      foot(58),
    ],
    "M50 56v9",
  ],
};

const sideOf = (letter: string) => (letter === letter.toUpperCase() ? "white" : "black");

/** Such as "white knight". Undefined for anything but a man's letter. */
export function nameOf(letter: string): string | undefined {
  const man = MEN[letter.toLowerCase()];
  return man && `${sideOf(letter)} ${man[0]}`;
}

export function drawMan(letter: string): SVGSVGElement | undefined {
  const man = MEN[letter.toLowerCase()];
  if (!man) return undefined;
  const [, parts, lines] = man;
  return svg(
    "svg",
    { class: `man ${sideOf(letter)}`, viewBox: "0 0 100 100", "aria-hidden": "true" },
    ...parts.map((d) => svg("path", { d })),
    lines && svg("path", { class: "lines", d: lines }),
  );
}
