import { defineConfig } from "@playwright/test";

import { launchOptions } from "./tests/chromium";

const port = process.env.PLY8_WEB_PORT ?? "4180";
// Not the root, because the site must work from any folder.
const folder = "/some/folder/";
const baseURL = `http://127.0.0.1:${port}${folder}`;

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 60_000 },
  reporter: "list",
  use: { baseURL, launchOptions, actionTimeout: 60_000 },
  webServer: { command: `./serve --port ${port} --strictPort --base ${folder}`, url: baseURL },
});
