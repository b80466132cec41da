// What the tests of Build and Compare share.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { expect, type Locator, type Page } from "@playwright/test";
import { unzipSync } from "fflate";

import type { Project } from "../src/toolchain/api";

/** `web/build` has had the command line write every machine's files here. */
export const OUT = join(import.meta.dirname, "../generated/out");
export const MACHINES = readdirSync(OUT).filter((folder) => folder !== "mame");
/** The same that `web/build` runs. */
export const PLY8 = process.env.PLY8 ?? join(import.meta.dirname, "../../target/release/ply8");

export const press = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true }).click();

export const editor = (page: Page) => page.getByRole("textbox", { name: /^Text of/ });

export async function replaceText(page: Page, text: string) {
  await editor(page).press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

export async function startFrom(page: Page, template: string) {
  await press(page, "New project");
  await press(page, template);
  await expect(page.getByRole("dialog")).toBeHidden();
}

/** Opens Build as a visitor who left this project there. */
export async function openProject(page: Page, given: Partial<Project> & Pick<Project, "files">) {
  const rest = { root: null, engine: null, target: "z80", opt: null, assembly: [], defines: {}, book: null };
  const kept = JSON.stringify({ project: { ...rest, ...given }, path: Object.keys(given.files)[0] });
  await page.addInitScript((kept) => (localStorage["ply8.project"] ??= kept) as string, kept);
  await page.goto("#build");
}

/** With no main file, a machine's own engine is built. */
export const openBundled = (page: Page, target: string) =>
  openProject(page, { files: { "notes.txt": "" }, target });

export const result = (page: Page) => page.getByRole("region", { name: "Result" });
export const failure = (page: Page) => page.getByRole("region", { name: "Target" }).getByRole("alert");

/** Fails at once, with the compiler's words, if the build does. */
export async function build(page: Page) {
  await press(page, "Build");
  await expect(result(page).or(failure(page))).toBeVisible({ timeout: 150_000 });
  expect(await failure(page).allTextContents()).toEqual([]);
}

export async function downloaded(page: Page, button: string): Promise<Buffer> {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return readFileSync(await download.path());
}

export const unzipped = async (page: Page, button: string) => unzipSync(await downloaded(page, button));

export async function upload(page: Page, button: string, name: string, contents: string | Buffer) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, button)]);
  await chooser.setFiles({ name, mimeType: "text/plain", buffer: Buffer.from(contents) });
}

export async function fillStore(page: Page) {
  await page.evaluate(() => {
    for (let size = 1 << 22, key = 0; size > 0;) {
      try {
        localStorage.setItem(String(key++), "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
}
