import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { expect, test } from "@playwright/test";

test("the whole site is at most 4 MB with gzip", () => {
  const entries = readdirSync(join(import.meta.dirname, "../dist"), { recursive: true, withFileTypes: true });
  const files = entries.filter((it) => it.isFile()).map((it) => readFileSync(join(it.parentPath, it.name)));
  expect(files.reduce((sum, bytes) => sum + gzipSync(bytes).length, 0)).toBeLessThanOrEqual(4_000_000);
});
