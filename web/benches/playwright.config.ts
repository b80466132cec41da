// Measurements, which print their figures and judge none.

import { defineConfig } from "@playwright/test";

import tests from "../playwright.config";

export default defineConfig({
  ...tests,
  testDir: ".",
  testMatch: "*.bench.ts",
  outputDir: "../test-results",
  workers: 1,
  timeout: 900_000,
  webServer: [tests.webServer ?? []].flat().map((server) => ({ ...server, cwd: ".." })),
});
