// Line icons on a grid of 24.

import { svg } from "./dom";

const PATHS = {
  check: "M5 12.5l4.5 4.5L19 7",
  chip: "M7 7h10v10H7zM10 3v4M14 3v4M10 17v4M14 17v4M3 10h4M3 14h4M17 10h4M17 14h4",
  close: "M6 6l12 12M18 6L6 18",
  contrast: "M12 3a9 9 0 1 0 0 18a9 9 0 1 0 0-18v18M12 8h5M12 12h6M12 16h5",
  download: "M12 4v11M7 10l5 5l5-5M5 20h14",
  hint: "M9.5 18h5M10.5 21h3M9.5 15c0-2-3.5-2.5-3.5-6a6 6 0 0 1 12 0c0 3.5-3.5 4-3.5 6z",
  link: "M10 14l4-4M11 7l1.5-1.5a4 4 0 0 1 6 6L17 13M13 17l-1.5 1.5a4 4 0 0 1-6-6L7 11",
  play: "M7 5l12 7l-12 7z",
  plus: "M12 5v14M5 12h14",
  sound: "M4 9.5v5h3.5L12 19V5L7.5 9.5zM15.5 9a4.5 4.5 0 0 1 0 6M18 6a8.5 8.5 0 0 1 0 12",
  speed: "M13 3L5 13.5h6L10 21l9-11h-6z",
  turn: "M8 4v16M4 8l4-4l4 4M16 20V4M12 16l4 4l4-4",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-2",
  upload: "M12 15V4M7 9l5-5l5 5M5 20h14",
};

export type Icon = keyof typeof PATHS;

export function icon(name: Icon): SVGSVGElement {
  return svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
}
