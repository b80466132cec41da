// How long each machine takes to build in the page, and on the command line. The two take turns.

import { execFileSync } from "node:child_process";

import { test } from "@playwright/test";

import { build, MACHINES, openBundled, PLY8, result } from "../tests/editing";

test("builds", async ({ browser }, info) => {
  const rows: { machine: string; command: number; page: number }[] = [];
  for (const machine of MACHINES) {
    const start = performance.now();
    execFileSync(PLY8, ["build", "--stand-ins", "--target", machine, "--output", info.outputPath()]);
    const command = (performance.now() - start) / 1000;

    // A new visitor's first build, while the browser has yet to optimise the compiler.
    const page = await browser.newPage();
    await openBundled(page, machine);
    await page.getByText("No errors or warnings.").waitFor();
    await build(page);
    const seconds = Number(/Built in ([\d.]+) s/.exec((await result(page).textContent()) ?? "")?.[1]);
    await page.close();
    rows.push({ machine, command, page: seconds });
  }
  const sum = (side: "command" | "page") => rows.reduce((sum, row) => sum + row[side], 0);
  console.table(
    [...rows, { machine: "all", command: sum("command"), page: sum("page") }].map((row) => ({
      machine: row.machine,
      "command line, s": Number(row.command.toFixed(1)),
      "page, s": Number(row.page.toFixed(1)),
      ratio: Number((row.page / row.command).toFixed(2)),
    })),
  );
});
