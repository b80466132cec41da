// A pane that shows one of several panels.

import { h } from "../shell/dom";

export function tabs<Name extends string>(label: string, contents: Record<Name, HTMLElement>) {
  const all = (Object.keys(contents) as Name[]).map((name) => {
    const count = h("span", { class: "count", hidden: true });
    const tab = h("button", { role: "tab", onclick: () => select(name) }, name, count);
    return { name, count, tab, panel: h("div", { role: "tabpanel", "aria-label": name }, contents[name]) };
  });

  function select(chosen: Name | undefined) {
    for (const { name, tab, panel } of all) {
      panel.hidden = name !== chosen;
      [tab.ariaSelected, tab.tabIndex] = panel.hidden ? ["false", -1] : ["true", 0];
    }
  }

  function onkeydown({ key }: KeyboardEvent) {
    const step = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    const next = all.at((all.findIndex(({ panel }) => !panel.hidden) + step) % all.length);
    select(next?.name);
    if (step !== 0) next?.tab.focus();
  }

  select(all[0]?.name);
  const element = h(
    "section",
    { class: "pane output", "aria-label": label },
    h("header", { role: "tablist", onkeydown }, ...all.map(({ tab }) => tab)),
    ...all.map(({ panel }) => panel),
  );
  return {
    element,
    show(name: Name) {
      select(name);
      element.scrollIntoView({ block: "nearest" });
    },
    /** Shown beside a tab's name, unless it is 0. */
    count(name: Name, count: number) {
      const badge = all.find((it) => it.name === name)?.count;
      if (badge) [badge.textContent, badge.hidden] = [String(count), count === 0];
    },
  };
}
