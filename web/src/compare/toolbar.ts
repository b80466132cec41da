// The choices above the columns, and the note on a program that came from a link.

import { confirm } from "../shell/confirm";
import { h } from "../shell/dom";
import { describe, tell } from "../shell/messages";
import { go, linkTo } from "../shell/route";
import { button, dialog, field, select } from "../shell/widgets";
import { type Catalogue, type Opt, OPTS } from "../toolchain/api";
import { pack } from "./link";
import { isInput } from "./sample";
import type { SampleStore } from "./store";

export function toolbar(
  store: SampleStore,
  { kernels }: Catalogue,
  status: HTMLElement,
  onChange: () => void,
) {
  const change = (changes: Parameters<SampleStore["change"]>[0]) => (store.change(changes), onChange());
  const opt = select(
    OPTS.map((value) => ({ value, label: value })),
    (opt) => change({ opt: opt as Opt }),
  );
  const input = h("input", { type: "number", min: 0, max: 255, required: true });
  input.oninput = () => isInput(input.valueAsNumber) && change({ input: input.valueAsNumber });
  input.onblur = () => (input.valueAsNumber = store.sample.input);

  // An example opens as a link does, and so leaves the visitor's own program alone.
  function chooseExample() {
    const open = async (text: string) => (
      shown.close(),
      go("compare", await pack({ ...store.sample, text }))
    );
    const choices = kernels.map(({ name, text }) => button(name, () => void open(text)));
    const shown = dialog("Examples", h("div", { class: "row" }, ...choices));
  }

  async function adopt() {
    if (await confirm("Keep this program?", "It takes the place of your own.", "Replace mine")) store.adopt();
  }

  const note = h(
    "div",
    { class: "notice linked", hidden: true },
    h("span", {}, "This program lives in the page's address. Your own is as you left it."),
    h(
      "span",
      { class: "row" },
      button("Back to mine", () => go("compare")),
      button("Keep as mine", () => void adopt()),
    ),
  );
  const element = h(
    "div",
    { class: "row toolbar" },
    button("Examples", chooseExample),
    button("Share", () => void share(store), { icon: "link" }),
    field("Optimise for", opt),
    field("Input", input),
    status,
  );

  function refresh() {
    [opt.value, input.valueAsNumber, note.hidden] = [store.sample.opt, store.sample.input, !store.isLinked];
  }

  return { element, note, refresh };
}

async function share(store: SampleStore) {
  let value: string;
  try {
    value = linkTo("compare", await pack(store.sample));
  } catch (error) {
    return tell(describe(error), "error");
  }
  const link = h("input", { type: "text", readonly: true, value });
  const note = h(
    "p",
    { class: "muted", role: "status" },
    "The link holds the program itself. Nothing is sent anywhere.",
  );
  async function copy() {
    link.select();
    try {
      await navigator.clipboard.writeText(value);
      note.textContent = "Copied.";
    } catch {
      note.textContent = "This browser does not let the page copy. The link is selected, so that you can.";
    }
  }
  const action = button("Copy", () => void copy(), { primary: true });
  dialog("Share", field("Link", link), note, h("div", { class: "row" }, action));
  action.focus();
}
