// A machine's images as one download, with how to load them.

import { strToU8 } from "fflate";

import { h } from "../shell/dom";
import { downloadZip } from "../shell/files";
import { dialog } from "../shell/widgets";
import type { Machine } from "./api";

const UNCHECKED = "These images have run only in emulators, and never on real hardware.";
const SYSTEM_FILES =
  "MAME needs the machine's system files too: your own, or those of `ply8 build --stand-ins`.";

export function downloadImages(machine: Machine) {
  const { title, images, startForReal, startInMame } = machine;
  const name = `ply8-${machine.name}.zip`;
  const ways: [string, string[]][] = [
    ["On the machine", startForReal],
    [
      "In MAME",
      [...startInMame, ...(machine.lacksSystemFiles && startInMame.length > 0 ? [SYSTEM_FILES] : [])],
    ],
  ];
  const known = ways.filter(([, lines]) => lines.length > 0);
  const paragraphs = [
    title,
    ...known.map(([heading, lines]) => [`${heading}:`, ...lines].join("\n  ")),
    UNCHECKED,
  ];
  downloadZip(name, [...images, { path: "README.txt", bytes: strToU8(`${paragraphs.join("\n\n")}\n`) }]);

  const own = images.filter(({ path }) => !path.startsWith("mame/"));
  const line = (text: string) => (startInMame.includes(text) ? h("pre", {}, text) : h("p", {}, text));
  dialog(
    `Loading the ${title}`,
    h("p", {}, "Your download is ", h("code", {}, name), ", which has these notes too."),
    h(
      "ul",
      { class: "image-list" },
      ...own.map(({ path, bytes }) =>
        h(
          "li",
          {},
          h("code", {}, path),
          h("span", { class: "muted" }, `${bytes.length.toLocaleString("en")} bytes`),
        ),
      ),
    ),
    ...known.flatMap(([heading, lines]) => [h("h3", {}, heading), ...lines.map(line)]),
    h("p", { class: "muted" }, UNCHECKED),
  ).classList.add("loading-notes");
}
