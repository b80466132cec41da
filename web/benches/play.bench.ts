// The site's size, and how soon each machine starts and how fast it runs.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { expect, test } from "@playwright/test";

import { Visitor } from "../tests/playing";

const web = join(import.meta.dirname, "..");
const SEARCH_MS = 5000;

test("size", () => {
  const kinds: Record<string, number> = {};
  for (const file of readdirSync(join(web, "dist"), { recursive: true, withFileTypes: true })) {
    if (!file.isFile()) continue;
    const kind =
      /^(player|compiler).*wasm$/.exec(file.name)?.[1] ?? (file.name.endsWith(".kit") ? "machines" : "page");
    const bytes = gzipSync(readFileSync(join(file.parentPath, file.name))).length;
    for (const name of [kind, "all"]) kinds[name] = (kinds[name] ?? 0) + bytes;
  }
  console.table(Object.entries(kinds).map(([part, bytes]) => ({ part, "bytes with gzip": bytes })));
});

test("machines", async ({ browser }) => {
  const rows = [];
  for (const machine of readdirSync(join(web, "generated/kits")).map((file) => file.replace(".kit", ""))) {
    // A new visitor, with nothing cached.
    const page = await browser.newPage();
    const visitor = new Visitor(page);
    await page.goto(`./#play/${machine}`, { waitUntil: "commit" });
    const ready = await page.waitForFunction(() => document.querySelector(".movable") && performance.now());

    await visitor.press("Flat out");
    await visitor.level.selectOption("7: endless");
    await visitor.drag("a2", "a3");
    await expect(page.locator(".clock")).toContainText("×");
    const look = () =>
      page.evaluate(() => {
        const [, minutes, seconds] =
          /(\d+):(\d+)/.exec(document.querySelector(".clock")?.textContent ?? "") ?? [];
        return { machine: 60 * Number(minutes) + Number(seconds), host: performance.now() / 1000 };
      });
    const before = await look();
    await page.waitForTimeout(SEARCH_MS);
    const after = await look();
    await expect(visitor.status).toHaveText("Thinking…");
    rows.push({
      machine,
      "ms until ready": Math.round(Number(await ready.jsonValue())),
      "times true speed": Math.round((after.machine - before.machine) / (after.host - before.host)),
    });
    await page.close();
  }
  console.table(rows);
});
