// A machine's images as one download, with how to load them.

import { h } from "../shell/dom";
import { downloadZip } from "../shell/files";
import { forTheMachine, loadingNotes, UNCHECKED, waysToLoad } from "../shell/loading";
import { dialog } from "../shell/widgets";
import type { Machine } from "./api";

const SYSTEM_FILES =
  "MAME needs the machine's system files too: your own, or those of `ply8 build --stand-ins`.";

export function downloadImages(machine: Machine) {
  const { title, images, startForReal, startInMame } = machine;
  const name = `ply8-${machine.name}.zip`;
  const advice = machine.lacksSystemFiles && startInMame.length > 0 ? [SYSTEM_FILES] : [];
  const known = waysToLoad(startForReal, [...startInMame, ...advice]);
  downloadZip(name, [...images, loadingNotes(title, known)]);

  const line = (text: string) => (startInMame.includes(text) ? h("pre", {}, text) : h("p", {}, text));
  dialog(
    `Loading the ${title}`,
    h("p", {}, "Your download is ", h("code", {}, name), ", which has these notes too."),
    h(
      "ul",
      { class: "image-list" },
      ...forTheMachine(images).map(({ path, bytes }) =>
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
