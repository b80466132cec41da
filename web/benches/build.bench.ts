// How long each machine takes to build in the page, and on the command line. The two take turns.

import { execFileSync } from "node:child_process";

import { type Page, test } from "@playwright/test";

import { build, MACHINES, openBundled, PLY8, result } from "../tests/editing";

const LOOKING_MS = 4000;

async function secondsInPage(page: Page): Promise<number> {
  await build(page);
  return Number(await result(page).getAttribute("data-seconds"));
}

function secondsOnCommandLine(machine: string, output: string): number {
  const start = performance.now();
  execFileSync(PLY8, ["build", "--stand-ins", "--target", machine, "--output", output]);
  return (performance.now() - start) / 1000;
}

test("builds", async ({ browser }, info) => {
  const all = { machine: "all", command: 0, first: 0, second: 0 };
  const rows = [];
  for (const machine of MACHINES) {
    // A new visitor, who looks round for a moment.
    const page = await browser.newPage();
    await openBundled(page, machine);
    await page.getByText("No errors or warnings.").waitFor();
    await page.waitForTimeout(LOOKING_MS);
    const before = secondsOnCommandLine(machine, info.outputPath());
    const [first, second] = [await secondsInPage(page), await secondsInPage(page)];
    const command = (before + secondsOnCommandLine(machine, info.outputPath())) / 2;
    await page.close();
    rows.push({ machine, command, first, second });
    [all.command, all.first, all.second] = [all.command + command, all.first + first, all.second + second];
  }
  const rounded = (value: number) => Number(value.toFixed(2));
  console.table(
    [...rows, all].map(({ machine, command, first, second }) => ({
      machine,
      "command line, s": rounded(command),
      "first build, times that": rounded(first / command),
      "second build": rounded(second / command),
    })),
  );
});
