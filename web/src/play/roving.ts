/** Makes a group of buttons one stop for Tab. The arrow keys go to the nearest button that lies their way. */
export function rove(group: HTMLElement, buttons: HTMLElement[], first = buttons[0]) {
  const stopAt = (chosen: EventTarget | null | undefined) => {
    for (const button of buttons) button.tabIndex = button === chosen ? 0 : -1;
  };
  stopAt(first);
  group.addEventListener("focusin", ({ target }) => {
    if (buttons.includes(target as HTMLElement)) stopAt(target);
  });
  group.addEventListener("keydown", (event) => {
    const [way, from] = [WAYS[event.key], event.target as HTMLElement];
    if (!way || !buttons.includes(from)) return;
    event.preventDefault();
    const [x, y] = middle(from);
    const distance = (button: HTMLElement) => {
      const [toX, toY] = middle(button);
      const ahead = (toX - x) * way[0] + (toY - y) * way[1];
      const aside = Math.abs((toX - x) * way[1] + (toY - y) * way[0]);
      return ahead > 4 ? ahead + 3 * aside : Infinity;
    };
    const nearest = buttons.reduce(
      (best, button) => (distance(button) < distance(best) ? button : best),
      from,
    );
    nearest.focus();
  });
}

const WAYS: Record<string, [number, number] | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

function middle(element: HTMLElement): [number, number] {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}
