// The address is `#view`, or `#view/rest` where the view gives the rest its meaning.

const VIEWS = ["play", "build", "compare"] as const;
export type View = (typeof VIEWS)[number];

export interface Route {
  view: View;
  rest: string;
}

export function currentRoute(): Route {
  const [name, ...rest] = location.hash.slice(1).split("/");
  const view = VIEWS.find((view) => view === name);
  return view ? { view, rest: rest.join("/") } : { view: "play", rest: "" };
}

/** Calls `listener` now, and whenever the address changes. */
export function onRoute(listener: (route: Route) => void) {
  addEventListener("hashchange", () => listener(currentRoute()));
  listener(currentRoute());
}

export function linkTo(view: View, rest = ""): string {
  return new URL(`#${view}${rest && "/"}${rest}`, location.href).href;
}

export function go(view: View, rest = "") {
  location.href = linkTo(view, rest);
}

/** Changes the address without a step in the history, and tells no listener. */
export function rewrite(view: View, rest = "") {
  history.replaceState(null, "", linkTo(view, rest));
}
