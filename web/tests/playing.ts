// A visitor at the Play view.

import { readFileSync } from "node:fs";

import { expect, type Locator, type Page, test as base } from "@playwright/test";

export class Visitor {
  readonly moves: Locator;
  readonly status: Locator;
  readonly level: Locator;
  readonly screen: Locator;

  constructor(readonly page: Page) {
    this.moves = page.locator(".moves .move");
    this.status = page.locator(".turn strong");
    this.level = page.getByRole("combobox", { name: "Level" });
    this.screen = page.locator(".screen-text");
  }

  async open(machine: string, { flatOut = true } = {}) {
    await this.page.goto(`./#play/${machine}`);
    await this.isOn(machine);
    if (flatOut) await this.press("Flat out");
  }

  async isOn(machine: string) {
    await expect(this.page.locator(`[data-machine="${machine}"] .curtain`)).toHaveAttribute("hidden");
  }

  square(name: string) {
    return this.page.locator(`[data-square=${name}]`);
  }

  lamp(name: string) {
    return this.page.locator(`[data-lamp="${name}"]`);
  }

  /** One of the page's own buttons. */
  async press(name: string) {
    await this.page.getByRole("button", { name, exact: true }).and(this.page.locator(".button")).click();
  }

  /** Keys of the machine. */
  async strike(...labels: string[]) {
    const keys = this.page.getByRole("group", { name: "The machine's keys" });
    for (const name of labels) await keys.getByRole("button", { name, exact: true }).click();
  }

  async drag(from: string, to: string) {
    await expect(this.square(from)).toHaveClass(/movable/);
    await this.square(from).dragTo(this.square(to));
  }

  async playBothSides() {
    await this.page.getByLabel("Opponent").selectOption("Two players");
    await expect(this.status).toHaveText("White to move");
  }

  async openPgn(text: string) {
    await this.press("Open PGN");
    await this.page.getByLabel("PGN").fill(text);
    await this.press("Open this text");
  }

  async download(button: string): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.press(button)]);
    return readFileSync(await download.path());
  }

  async isTold(text: string | RegExp) {
    await expect(this.page.getByRole("alert").filter({ hasText: text })).toBeVisible();
  }
}

/** Every test also shows that playing throws nothing, stays in the site's folder, and leaves the compiler alone. */
export const test = base.extend<{ visitor: Visitor }>({
  visitor: async ({ page, baseURL }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.context().on("request", (request) => {
      if (!request.url().startsWith(String(baseURL)) || /compiler/.test(request.url()))
        faults.push(request.url());
    });
    await use(new Visitor(page));
    expect(faults).toEqual([]);
  },
});
