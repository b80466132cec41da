import { deflateSync } from "node:zlib";

import { expect, type Page, test } from "@playwright/test";

import { downloaded, editor, press, replaceText } from "./editing";

const CPUS = ["Z80", "6502", "F8", "8086"];
const program = (mark: string) => `// ${mark}\nfn main(input: u8) -> u16 {\n    (input ^ 0x5A) as u16\n}\n`;

const column = (page: Page, cpu: string) => page.getByRole("region", { name: cpu, exact: true });
const linkOf = (value: unknown) => `#compare/${deflateSync(JSON.stringify(value)).toString("base64url")}`;

test("a line lights its instructions in every column, by mouse or by cursor", async ({ page }) => {
  await page.goto("#compare");
  await replaceText(page, program("mine"));
  await page.getByLabel("Input").fill("1");
  for (const cpu of CPUS) await expect(column(page, cpu)).toContainText(/\d+ bytesgives 91\d+ cycles/);

  await page.locator(".cm-line", { hasText: "0x5A" }).hover();
  for (const [index, cpu] of CPUS.entries()) {
    const mnemonic = ["xor", "eor", "x[is]", "xor"][index] ?? "";
    await expect(column(page, cpu).locator(".lit", { hasText: new RegExp(`^${mnemonic} `) })).toBeVisible();
    await expect(column(page, cpu)).toContainText(/Line 3: \d+ bytes, \d+ cycles/);
  }
  const xor = column(page, "Z80").locator(".instruction", { hasText: "xor" });
  await expect(xor.locator("> span").nth(1)).toHaveText("2");
  await expect(xor.locator("> span").nth(2)).toHaveText("7");

  await editor(page).press("ControlOrMeta+Home");
  await expect(column(page, "F8")).toContainText("Line 1: no code");
  await expect(page.locator(".instruction.lit")).toHaveCount(0);
  await xor.hover();
  await expect(page.locator(".cm-line.lit")).toContainText("0x5A");
});

test("the size report has each function, and its page opens and sorts", async ({ page }) => {
  await page.goto("#compare");
  await expect(page.getByRole("row", { name: /^material( \d+){4}$/ })).toBeVisible();
  const report = String(await downloaded(page, "Download the full report"));
  await page.goto("about:blank");
  await page.setContent(report);
  const functions = page.locator("h2:text('Functions') + table");
  await functions.getByRole("button", { name: "name" }).click();
  await expect(functions.locator(".opens > :first-child")).toHaveText(["main", "material"]);
  await functions.getByRole("button", { name: "name" }).click();
  await expect(functions.locator(".opens > :first-child")).toHaveText(["material", "main"]);
  await expect(page.getByText("for square in")).toBeHidden();
  await functions.locator(".opens").first().press("Enter");
  await expect(page.getByText("for square in")).toBeVisible();
});

test("a link carries the program, and leaves the visitor's own alone", async ({ page, browser }) => {
  const markup = "<img src=x onerror=alert(1)> ♞";
  await page.goto("#compare");
  await replaceText(page, program(markup));
  await page.getByLabel("Optimise for").selectOption("speed");
  await press(page, "Share");
  const link = await page.getByLabel("Link").inputValue();

  const visitor = await browser.newPage();
  await visitor.goto(link.replace(/\/[^/]*$/, ""));
  await replaceText(visitor, program("my own"));
  await visitor.goto(link);
  await expect(editor(visitor)).toContainText(markup);
  await expect(visitor.getByLabel("Optimise for")).toHaveValue("speed");
  await expect(visitor.locator("main img:not(.cm-widgetBuffer)")).toHaveCount(0);
  await replaceText(visitor, program("changed"));
  await expect(visitor).not.toHaveURL(link);
  await visitor.reload();
  await expect(editor(visitor)).toContainText("changed");
  await press(visitor, "Back to mine");
  await expect(editor(visitor)).toContainText("my own");

  await visitor.goto(link);
  await press(visitor, "Keep as mine");
  await press(visitor, "Replace mine");
  await expect(visitor).toHaveURL(/#compare$/);
  await visitor.reload();
  await expect(editor(visitor)).toContainText(markup);
  await visitor.close();
});

test("a damaged link is told of", async ({ page }) => {
  const sample = { text: program("linked"), opt: "size", input: 0 };
  const good = linkOf(sample);
  await page.goto(good);
  await expect(editor(page)).toContainText("linked");
  const changed = good.slice(0, 60) + (good[60] === "A" ? "B" : "A") + good.slice(61);
  const strange = [{ ...sample, opt: "fast" }, { ...sample, text: " ".repeat(3_000_000) }, null].map(linkOf);
  for (const link of [good.slice(0, -4), changed, "#compare/%%%", ...strange]) {
    await page.goto(link);
    await expect(page.getByRole("alert")).toContainText("This link is damaged");
    await expect(editor(page)).toContainText("fn material");
    await press(page, "Dismiss");
  }
});

test("errors, endless runs and programs too long to share are told of", async ({ page }) => {
  await page.goto("#compare");
  await replaceText(page, "fn main(input: u8) -> u16 { nothing }");
  await expect(page.getByRole("list", { name: "Problems" })).toContainText("nothing");
  await replaceText(page, "fn other() {}");
  await expect(page.getByRole("list", { name: "Problems" })).toContainText("has no `main`");
  await replaceText(page, "fn main(input: u8) -> u16 { while input == 5 {} 0 }");
  for (const cpu of CPUS) await expect(column(page, cpu)).toContainText("did not return");
  await replaceText(
    page,
    program(Array.from({ length: 4000 }, (_, n) => (n * n * 7919) % 100_003).join(" ")),
  );
  await press(page, "Share");
  await expect(page.getByRole("alert")).toContainText("too long for a link");
});

test("a long listing is drawn as it is reached", async ({ page }) => {
  const writes = Array.from({ length: 600 }, (_, n) => `    lamp = input ^ ${(n % 254) + 1};\n`).join("");
  const text = `#[at(0x7000)] device lamp: u8;\nfn main(input: u8) -> u16 {\n${writes}    0\n}`;
  await page.goto(linkOf({ text, opt: "none", input: 0 }));
  await expect(column(page, "Z80")).toContainText("cycles");
  await editor(page).press("ControlOrMeta+End");
  await editor(page).press("ArrowUp");
  await editor(page).press("ArrowUp");
  await expect(column(page, "Z80").locator(".lit").first()).toBeInViewport();
});
