// Games to and from files and the clipboard. The player module reads and writes the PGN.

import { h } from "../shell/dom";
import { chooseFiles, download } from "../shell/files";
import { tell } from "../shell/messages";
import { button, dialog } from "../shell/widgets";
import type { Send } from "./api";

/** Only the first game is read, so the rest of a large collection need not be. */
const BYTES_READ = 1 << 20;

export function openPgn(send: Send) {
  const load = async (name: string, contents: Blob) => {
    asking.close();
    try {
      send({ kind: "load", name, bytes: new Uint8Array(await contents.slice(0, BYTES_READ).arrayBuffer()) });
    } catch {
      tell(`${name} could not be read.`, "error");
    }
  };
  const fromFile = async () => {
    const [file] = await chooseFiles(".pgn,.txt");
    if (file) await load(file.name, file);
  };
  const text = h("textarea", {
    rows: 8,
    "aria-label": "PGN",
    placeholder: "1. e4 e5 2. Nf3",
    spellcheck: "false",
  });
  const asking = dialog(
    "Open a game",
    h(
      "p",
      { class: "muted" },
      "The first game is entered through the machine's keys, in place of the one in hand.",
    ),
    text,
    h(
      "div",
      { class: "row" },
      button("Open this text", () => void load("the text", new Blob([text.value])), { primary: true }),
      button("Choose a file…", () => void fromFile(), { icon: "upload" }),
    ),
  );
  text.focus();
}

export function savePgn(pgn: string) {
  download("game.pgn", pgn);
}
