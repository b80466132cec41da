import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses, so that the site works from any folder.
  base: "./",
  // A missing file is a 404, as on any static server.
  appType: "mpa",
  build: { target: "es2022", assetsInlineLimit: 0, chunkSizeWarningLimit: 1000, reportCompressedSize: false },
  worker: { format: "es" },
});
