import { h } from "./shell/dom";
import { describe } from "./shell/messages";
import { onRoute, type View } from "./shell/route";
import { themeButton } from "./shell/theme";

/** Each view is fetched when it is first shown, so playing does not load the compiler. */
const VIEWS: Record<View, () => Promise<{ mount(root: HTMLElement): void | Promise<void> }>> = {
  play: () => import("./play"),
  build: () => import("./build"),
  compare: () => import("./compare"),
};

/** A view stays mounted, and is only hidden while another is shown. */
const roots = new Map<View, HTMLElement>();

async function open(view: View) {
  const root = h("div", { class: "view", id: `${view}-view` });
  roots.set(view, root);
  document.querySelector("main")?.append(root);
  try {
    await (await VIEWS[view]()).mount(root);
  } catch (error) {
    const text = `This view could not be started: ${describe(error)}. Reloading the page may help.`;
    root.replaceChildren(h("p", { class: "notice error", role: "alert" }, text));
  }
}

document.querySelector(".masthead")?.append(themeButton());

onRoute(({ view }) => {
  if (!roots.has(view)) void open(view);
  for (const [name, root] of roots) root.hidden = name !== view;
  for (const link of document.querySelectorAll<HTMLAnchorElement>(".masthead nav a")) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.text} · ply8`;
  }
});
