// The list of machines: links on a wide page, and a menu on a narrow one.

import { h } from "../shell/dom";
import { BUILT } from "../shell/handover";
import { go, linkTo } from "../shell/route";
import { select } from "../shell/widgets";
import { describeCpu, hasBuilt, MACHINES } from "./catalogue";

export function chooser() {
  const entries = [
    { name: BUILT, title: "Your build", detail: "from the Build view" },
    ...MACHINES.map((machine) => ({
      ...machine,
      title: machine.title.replace(/ with .*/, ""),
      detail: describeCpu(machine),
    })),
  ];
  const links = entries.map(({ name, title, detail }) =>
    h("a", { href: linkTo("play", name) }, h("span", {}, title), h("small", {}, detail)),
  );
  const options = entries.map(({ name, title }) => ({ value: name, label: title }));
  const menu = select(options, (name) => go("play", name));
  menu.ariaLabel = "Machine";
  return {
    element: h("nav", { class: "chooser", "aria-label": "Machines" }, ...links, menu),
    mark(current: string) {
      menu.value = current;
      links.forEach((link, index) => (link.ariaCurrent = entries[index]?.name === current ? "true" : null));
      for (const built of [links[0], menu.options[0]]) built?.toggleAttribute("hidden", !hasBuilt());
    },
  };
}
