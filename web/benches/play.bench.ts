// The site's size, and how soon each machine starts and how fast it runs.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { test } from "@playwright/test";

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

/** Runs in the page. It compares the machine's clock with the browser's, until the search ends or the time is up. */
function watchSearch(milliseconds: number): Promise<number> {
  const text = (selector: string) => document.querySelector(selector)?.textContent ?? "";
  let first: { machine: number; host: number } | undefined;
  return new Promise((resolve) => {
    new MutationObserver(() => {
      const [, minutes, seconds] = /(\d+):(\d+)/.exec(text(".clock")) ?? [];
      const now = { machine: 60 * Number(minutes) + Number(seconds), host: performance.now() };
      const isThinking = text(".turn strong") === "Thinking…";
      if (isThinking) first ??= now;
      if (first && (!isThinking || now.host - first.host > milliseconds)) {
        resolve((1000 * (now.machine - first.machine)) / (now.host - first.host));
      }
    }).observe(document.body, { subtree: true, childList: true });
  });
}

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
    const speed = page.evaluate(watchSearch, SEARCH_MS);
    await visitor.drag("a2", "a3");
    rows.push({
      machine,
      "ms until ready": Math.round(Number(await ready.jsonValue())),
      "times true speed": Math.round(await speed),
    });
    await page.close();
  }
  console.table(rows);
});
