import { expect, type Page, test } from "@playwright/test";

import {
  build,
  downloaded,
  editor,
  failure,
  fillStore,
  openProject,
  press,
  replaceText,
  result,
  startFrom,
  upload,
} from "./editing";
import { Visitor } from "./playing";

const MAIN = "fn main(input: u8) -> u16 { input as u16 }\n";

const openProgram = (page: Page, text: string) =>
  openProject(page, { files: { "main.ply": text }, root: "main.ply" });
const problems = (page: Page) => page.getByRole("tabpanel", { name: "Problems" });

test("an error shows in place, in the right file, and goes when it is mended", async ({ page }) => {
  await page.goto("#build");
  await expect(problems(page)).toHaveText("No errors or warnings.");
  await expect(page.locator(".token-keyword").first()).toBeVisible();
  await press(page, "score.ply");
  await editor(page).press("ControlOrMeta+Home");
  // The chessman is two units in JavaScript and four bytes in Rust.
  await page.keyboard.insertText("/* 🨀 é */ const BAD: u8 = missing;\n");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("missing");

  await press(page, "engine.ply");
  await press(problems(page), "score.ply:1");
  await page.keyboard.type("7");
  await expect(editor(page)).toContainText("const BAD: u8 = 7;");
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await expect(page.locator(".token-number").first()).toHaveText("7");
});

test("hover, completion and formatting work, by mouse and by keys", async ({ page }) => {
  await openProgram(
    page,
    "// <b>Twice</b> three.\nconst LIMIT: u8 = 2*3;\nfn main(input:u8)->u16{LIMIT as u16}\n",
  );
  await expect(problems(page)).toHaveText("No errors or warnings.");
  await editor(page).getByText("LIMIT").last().hover();
  await expect(page.locator(".hover")).toHaveText("const LIMIT: u8 = 6<b>Twice</b> three.");
  await page.mouse.move(0, 0);

  await editor(page).press("Shift+Alt+F");
  await expect(editor(page)).toContainText("fn main(input: u8) -> u16 { LIMIT as u16 }");
  await editor(page).press("ControlOrMeta+End");
  await page.keyboard.type("const OTHER: u8 = LIM");
  await page.getByRole("option", { name: /^LIMIT/ }).click();
  await page.keyboard.type(";");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("F1");
  await expect(page.locator(".hover")).toContainText("const LIMIT: u8 = 6");
  await page.keyboard.press("Delete");
  await press(page, "Format");
  await expect(page.getByRole("alert")).toContainText("The file cannot be formatted. Expected");
});

test("files and choices survive a reload, and reach another tab", async ({ page, context }) => {
  await openProgram(page, "use part;\nfn main(input: u8) -> u16 { part::ANSWER }\n");
  const other = await context.newPage();
  await other.goto("#build");
  await expect(problems(other)).toContainText("part");
  await press(page, "New file");
  await page.getByRole("textbox", { name: "Name" }).fill("../part.ply");
  await press(page, "OK");
  await expect(page.getByRole("alert")).toContainText("Use letters");
  await page.getByRole("textbox", { name: "Name" }).fill("piece.ply");
  await press(page, "OK");
  await replaceText(page, "pub const ANSWER: u16 = 42;\n");
  await press(page, "Rename");
  await page.getByRole("textbox", { name: "Name" }).fill("part.ply");
  await press(page, "OK");
  await page.getByRole("combobox", { name: "Machine" }).selectOption("f8");
  await expect(editor(other)).toContainText("ANSWER: u16 = 42");

  await page.reload();
  await expect(editor(page)).toContainText("ANSWER: u16 = 42");
  await build(page);
  await expect(result(page)).toContainText(/F8.*ROM\d+ of [\d,]+ bytesRAM\d+ of/);
  await press(page, "Delete");
  await press(page.getByRole("dialog"), "Delete");
  await expect(page.getByRole("navigation", { name: "Files" })).toHaveText("main.ply");
  await expect(result(page)).toContainText("The project has changed");
});

test("a target file stays the target until it gets another name", async ({ page }) => {
  await openProject(page, { files: { "target.toml": "" }, target: "target.toml" });
  for (const [name, target] of [
    ["target.toml", "target.toml"],
    ["board.toml", "c64"],
  ] as const) {
    await press(page, "Rename");
    await page.getByRole("textbox", { name: "Name" }).fill(name);
    await press(page, "OK");
    await expect(page.getByRole("combobox", { name: "Machine" })).toHaveValue(target);
  }
});

test("what was built plays at once, from the visitor's own book", async ({ page }) => {
  await page.goto("#build");
  await page.getByRole("combobox", { name: "Machine" }).selectOption("constellation");
  await page.getByLabel("Optimise for").selectOption("size");
  await upload(page, "Add a book", "odd.pgn", "1. e4 Nh6 *\n");
  await expect(page.getByLabel("Opening book")).toHaveValue("odd.pgn");
  await press(page, "Play");
  const visitor = new Visitor(page);
  await visitor.isOn("constellation");
  await visitor.press("Flat out");
  await visitor.drag("e2", "e4");
  await expect(visitor.moves).toHaveText(["e4", "Nh6"]);
});

test("every example builds", async ({ page }) => {
  await page.goto("#build");
  await press(page, "New project");
  const examples = await page.locator(".templates").last().getByRole("button").allTextContents();
  expect(examples).toContain("A board of your own");
  await page.keyboard.press("Escape");
  for (const example of examples) {
    await startFrom(page, example);
    await page.getByLabel("Optimise for").selectOption("size");
    await build(page);
    await expect(problems(page)).toHaveText("No errors or warnings.");
    if (example.includes("Z80 assembly"))
      expect(String(await downloaded(page, "chess.com"))).toContain("Hello");
  }
});

test("assembly has its errors in place too", async ({ page }) => {
  await openProject(page, { files: { "a.asm": " org 100h\n frob a\n" }, root: "a.asm", target: "cpm" });
  await expect(page.locator(".cm-lintRange-error")).toContainText("frob");
});

test("the keyboard alone edits, leaves the editor and builds", async ({ page }) => {
  await openProgram(page, "");
  const tabTo = async (name: RegExp) => {
    const isThere = () =>
      page.evaluate(() => document.activeElement?.ariaLabel ?? document.activeElement?.textContent);
    for (let tabs = 0; !name.test((await isThere()) ?? ""); tabs++) {
      expect(tabs).toBeLessThan(30);
      await page.keyboard.press("Tab");
    }
  };
  await expect(editor(page)).toBeVisible();
  await tabTo(/^Text of/);
  await page.keyboard.type("fn main() -> u16 {\n7");
  await expect(page.locator(".cm-line")).toHaveText([/^fn main\(\) -> u16 \{$/, /^ {4}7$/, /^\}$/]);
  await page.keyboard.press("Escape");
  await tabTo(/^Build$/);
  await page.keyboard.press("Enter");
  await expect(result(page)).toContainText("Built in");
});

test("verify fills its table as it goes, and tells what failed", async ({ page }) => {
  await page.goto("#build");
  await page.getByRole("combobox", { name: "Machine" }).selectOption("cpm");
  await page.getByLabel("Optimise for").selectOption("size");
  await press(page, "Verify");
  const panel = page.getByRole("tabpanel", { name: "Verify" });
  await expect(panel.getByRole("table")).toContainText(/\d+ ok.*0 of \d+/);
  await expect(panel).toContainText(/[1-9]\d+ passed, 0 failed, \d+ skipped(?!\.)/, { timeout: 150_000 });

  await replaceText(page, "fn think(");
  await press(page, "Verify every machine");
  await expect(panel).toContainText(/0 passed, 1\d failed/);
  await expect(panel).toContainText("Commodore 64, build: the image and its harness");
});

test("a build can be cancelled, and a crashed worker loses nothing", async ({ page, context }) => {
  await page.goto("#build");
  await expect(problems(page)).toHaveText("No errors or warnings.");
  await press(page, "Build");
  await expect(page.getByRole("progressbar")).toBeVisible();
  // Until the compiler reports a step, the build may only be waiting, and cancelling that ends no worker.
  await expect(page.getByText("Starting", { exact: true })).toBeHidden();
  await press(page, "Cancel");
  await expect(page.getByText("Cancelled.")).toBeVisible();
  await expect(result(page)).toBeHidden();

  // The next worker finds no WebAssembly that works.
  await context.route(
    "**/wasm-host-*.js",
    async (route) => {
      const script = await (await route.fetch()).text();
      const fault = 'WebAssembly.instantiate = () => { throw new Error("planted"); };';
      await route.fulfill({ contentType: "text/javascript", body: fault + script });
    },
    { times: 1 },
  );
  await replaceText(page, MAIN);
  await page.getByRole("combobox", { name: "Machine" }).selectOption("z80");
  await press(page, "Build");
  await expect(failure(page)).toContainText("The compiler crashed: Error: planted");
  await expect(editor(page)).toContainText(MAIN.trim());
  await build(page);
});

test("a bad file is refused with the reason", async ({ page }) => {
  await page.goto("#build");
  const add = "Add files from your computer";
  await upload(page, add, "game.prg", Buffer.from([1, 8, 0, 0, 158, 50]));
  await expect(page.getByText("“game.prg” is not a text file")).toBeVisible();
  await upload(page, add, "huge.pgn", "1. e4 *\n".repeat(400_000));
  await expect(page.getByText("files of up to 2 MB")).toBeVisible();
  await upload(page, add, "engine.ply", "// another");
  await press(page.getByRole("dialog"), "Cancel");
  await expect(editor(page)).not.toContainText("// another");
  await upload(page, "Add a book", "bad.pgn", Buffer.from("\ufeff1. e4 e4 *\r\n", "utf16le"));
  await expect(problems(page)).toContainText(/e4.*bad\.pgn:1/s);
});

test("a full or damaged store is told of, and the work goes on", async ({ page }) => {
  await openProgram(page, MAIN);
  await expect(editor(page)).toBeVisible();
  await fillStore(page);
  await replaceText(page, `${MAIN}// and a comment for which there is no room`);
  await expect(page.getByRole("alert")).toContainText("store is full");
  await build(page);

  await page.evaluate(() => localStorage.setItem("ply8.project", '{"project": {"files": 1}}'));
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("could not be restored");
  await expect(editor(page)).toContainText("fn new_game");
});

test("a program past the limits gets a message, and the next is checked again", async ({ page }) => {
  await openProgram(page, MAIN);
  const nested = (depth: number) => `fn main(input: u8) -> u16 { ${"(".repeat(depth)}1${")".repeat(depth)} }`;
  await replaceText(page, nested(5000));
  await expect(problems(page)).toContainText("too deeply for this browser's stack");
  await replaceText(page, nested(100));
  await expect(problems(page)).toHaveText("No errors or warnings.");
  await replaceText(
    page,
    "var big: [u16; 60000];\nfn main(input: u8) -> u16 { big[input as u16 * 200] += 1; big[7] }",
  );
  await press(page, "Build");
  await expect(failure(page)).toContainText(/RAM/);
});
