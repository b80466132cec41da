// The Robot Adversary's table from above: its trays and its arm, round a board. Lengths are in squares.

import { h, svg } from "../shell/dom";
import type { Point, Robot } from "./api";
import { drawMan } from "./men";

/** From the shoulder. The elbow swings out behind this. */
const TABLE = { left: -6.55, top: -1.1, width: 13.1, height: 11.4 };
const SQUARES = 64;

export function robotTable(board: HTMLElement, first: Robot) {
  const place = (element: HTMLElement, [x, y]: Point, size: number) =>
    Object.assign(element.style, {
      left: `${(100 * (x - size / 2 - TABLE.left)) / TABLE.width}%`,
      top: `${(100 * (y - size / 2 - TABLE.top)) / TABLE.height}%`,
      width: `${(100 * size) / TABLE.width}%`,
    });
  const middles = first.places.map(([middle]) => middle);
  const mean = (axis: 0 | 1) => middles.slice(0, SQUARES).reduce((sum, it) => sum + it[axis], 0) / SQUARES;
  const frame = h("div", { class: "inlay" }, board);
  place(frame, [mean(0), mean(1)], 8);
  const hollows = middles.slice(SQUARES).map((middle) => {
    const hollow = h("div", { class: "hollow" });
    place(hollow, middle, 0.94);
    return hollow;
  });

  const links = ["shadow", "forearm", "upper-arm"].map((name) => svg("polyline", { class: name }));
  const elbow = svg("circle", { class: "joint", r: 0.36 });
  const claw = svg("circle", { class: "claw" });
  const held = h("div", { class: "held" });
  const arm = svg(
    "svg",
    { class: "arm", viewBox: Object.values(TABLE).join(" "), role: "img", "aria-label": "The arm" },
    svg("circle", { class: "base", r: 0.95 }),
    ...links,
    svg("circle", { class: "joint", r: 0.5 }),
    elbow,
    claw,
  );

  const setMan = (holder: HTMLElement, letter: string | null) => {
    if (holder.dataset.man === (letter ?? "")) return;
    holder.dataset.man = letter ?? "";
    holder.replaceChildren(drawMan(letter ?? "") ?? "");
  };
  const setAt = (circle: SVGElement, [x, y]: Point) =>
    circle.setAttribute("transform", `translate(${x} ${y})`);
  return {
    element: h("div", { class: "table" }, frame, ...hollows, arm, held),
    show({ places, joints, height, isOpen, held: man }: Robot) {
      hollows.forEach((hollow, index) => setMan(hollow, places[SQUARES + index]?.[1] ?? null));
      const parts = [joints, joints.slice(1), joints.slice(0, 2)];
      links.forEach((link, index) => link.setAttribute("points", parts[index]?.join(" ") ?? ""));
      setAt(elbow, joints[1]);
      setAt(claw, joints[3]);
      // Seen from above, what is raised is larger.
      const nearness = 1 + 0.2 * height;
      claw.setAttribute("r", String((isOpen ? 0.56 : 0.44) * nearness));
      setMan(held, man);
      place(held, joints[3], 0.9 * nearness);
    },
  };
}
