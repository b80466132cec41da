// The system's Chromium, or the one that CHROMIUM names.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

export const launchOptions = {
  executablePath: process.env.CHROMIUM ?? onPath,
  args: ["--disable-gpu", "--disable-quic"],
};
