// What the page builds is what the command line builds, byte for byte.

import { execSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { expect, type Page, test } from "@playwright/test";

import {
  build,
  MACHINES,
  openBundled,
  OUT,
  PLY8,
  press,
  replaceText,
  startFrom,
  unzipped,
  upload,
} from "./editing";

async function expectSameFiles(page: Page, out: string, machine: string) {
  const { "README.txt": notes, ...files } = await unzipped(page, "Download all, with listings");
  expect(new TextDecoder().decode(notes)).toContain("On the machine:");
  const own = readdirSync(join(out, machine), { recursive: true, encoding: "utf8" }).map(
    (it) => `${machine}/${it}`,
  );
  const missing = own.filter((path) => statSync(join(out, path)).isFile() && !(path in files));
  const different = Object.entries(files).filter(
    ([path, bytes]) => !readFileSync(join(out, path)).equals(bytes),
  );
  expect({ missing, different: different.map(([path]) => path) }).toEqual({ missing: [], different: [] });
}

for (const machine of MACHINES) {
  test(`${machine} has the command line's images, listings and symbols`, async ({ page }) => {
    await openBundled(page, machine);
    await build(page);
    await expectSameFiles(page, OUT, machine);
  });
}

test("the downloaded folder builds alike, with its edits, parameters and book", async ({ page }, info) => {
  await page.goto("#build");
  await startFrom(page, "A copy of gambiet");
  await page.getByRole("combobox", { name: "Machine" }).selectOption("trs80");
  await page.getByLabel("Optimise for").selectOption("size");
  await upload(page, "Add a book", "my openings.pgn", "1. h4 a5 *\r\n");
  await expect(page.getByLabel("Opening book")).toHaveValue("my_openings.pgn");
  await replaceText(page, "1. a4 h5 2. Ra3 *\n");
  await press(page, "Parameters");
  await page.getByLabel("FIXED_DEPTH").fill("1 + 1");
  await press(page, "Done");
  await build(page);

  const folder = info.outputPath();
  for (const [path, bytes] of Object.entries(await unzipped(page, "Download folder"))) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  const command = /ply8( build .*)/.exec(readFileSync(join(folder, "mine/BUILD.txt"), "utf8"))?.[1] ?? "";
  expect(command).toContain("--opt size -D FIXED_DEPTH='1 + 1' -D BOOK=mine/my_openings.pgn");
  expect(readFileSync(join(folder, "mine/my_openings.pgn"), "utf8")).toContain("Ra3");
  execSync(`"$PLY8"${command}`, { cwd: folder, env: { ...process.env, PLY8 } });
  await expectSameFiles(page, join(folder, "out"), "trs80");
});
