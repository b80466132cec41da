// How long each machine takes to build in the page, and on the command line. The two take turns.

import { execFileSync } from "node:child_process";

import { type Browser, type Page, test } from "@playwright/test";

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

async function visit(browser: Browser, machine: string): Promise<Page> {
  const page = await browser.newPage();
  await openBundled(page, machine);
  await page.getByText("No errors or warnings.").waitFor();
  return page;
}

test("builds", async ({ browser }, info) => {
  const rows = [];
  for (const machine of MACHINES) {
    const before = secondsOnCommandLine(machine, info.outputPath());
    // One new visitor builds at once, and another looks round for a moment.
    const hasty = await visit(browser, machine);
    const atOnce = await secondsInPage(hasty);
    await hasty.close();
    const page = await visit(browser, machine);
    await page.waitForTimeout(LOOKING_MS);
    const [first, second] = [await secondsInPage(page), await secondsInPage(page)];
    await page.close();
    const command = (before + secondsOnCommandLine(machine, info.outputPath())) / 2;
    rows.push({ machine, command, atOnce, first, second });
  }
  const all = rows.reduce((sum, row) => ({
    machine: "all",
    command: sum.command + row.command,
    atOnce: sum.atOnce + row.atOnce,
    first: sum.first + row.first,
    second: sum.second + row.second,
  }));
  const rounded = (value: number) => Number(value.toFixed(2));
  console.table(
    [...rows, all].map(({ machine, command, atOnce, first, second }) => ({
      machine,
      "command line, s": rounded(command),
      "first build at once, times that": rounded(atOnce / command),
      "after a pause": rounded(first / command),
      "second build": rounded(second / command),
    })),
  );
});
