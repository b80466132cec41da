// The machines' own keys, and the record that follows them. Each test ends with a move by the page, which the machine
// would refuse if the two had parted.

import { expect } from "@playwright/test";

import { test } from "./playing";

for (const [machine, e4, takeBack] of [
  ["c64", "e2e4", "t"],
  ["ibm-pc", "e2e4", "t"],
  ["videopac", "e2e4\n", "u"],
  ["cpm", "e4\n", "undo\n"],
] as const) {
  test(`what is typed on ${machine} reaches the move list`, async ({ page, visitor }) => {
    await visitor.open(machine);
    await page.getByRole("application").focus();
    await page.keyboard.type(e4);
    await expect(visitor.moves).toHaveText(["e4", /./]);
    await page.keyboard.type(takeBack);
    await expect(visitor.moves).toHaveText(["e4"]);
    // A move that is left half typed.
    await visitor.strike("A", "7");
    await visitor.drag("h7", "h5");
    await expect(visitor.moves).toHaveText(["e4", "h5", /./]);
  });
}

test("the Channel F's controller moves a man, and its button sets the level", async ({ visitor }) => {
  await visitor.open("channel-f");
  await visitor.playBothSides();
  await visitor.strike("1", "PUSH", "UP", "UP", "PUSH");
  await expect(visitor.moves).toHaveText(["e4"]);
  await expect(visitor.level).toHaveValue("2");
  await visitor.drag("e7", "e5");
  await expect(visitor.moves).toHaveText(["e4", "e5"]);
});

test("a sensory board's keys play, take back and set the level", async ({ page, visitor }) => {
  await visitor.open("constellation");
  await visitor.strike("Go");
  await expect(visitor.moves).toHaveCount(1);
  await visitor.strike("Take Back");
  await expect(visitor.moves).toHaveCount(0);
  await visitor.square("b1").click();
  await visitor.strike("Hint / Show Moves");
  await expect(page.locator(".pointed-at")).toHaveCount(2);
  await expect(visitor.square("a3")).toHaveClass(/pointed-at/);
  await visitor.strike("Set Level", "Set Level");
  await expect(visitor.lamp("3")).toHaveAttribute("data-light", "on");
  await expect(visitor.level).toHaveValue("2");
  await visitor.drag("e2", "e4");
  await expect(visitor.moves).toHaveText(["e4", /./]);
});

for (const [machine, open, leave] of [
  ["constellation", ["Verify / Set Up", "Verify / Set Up"], "Go"],
  ["microchess", ["Set Up / Rook"], "Go"],
  ["savant", ["Set Up"], "Return"],
  ["robot-adversary", ["Set Up"], "Return"],
] as const) {
  test(`a pawn taken off in ${machine}'s set-up is gone from the game`, async ({ visitor }) => {
    await visitor.open(machine);
    await visitor.strike(...open);
    await expect(visitor.status).toHaveText("Setting up");
    await visitor.square("a2").click();
    await expect(visitor.square("a2")).toHaveAccessibleName("a2");
    await visitor.strike(leave);
    await visitor.drag("a1", "a7");
    await expect(visitor.moves).toHaveText(["Rxa7", /./]);
  });
}

test("the robot plays both sides until a key is pressed", async ({ visitor }) => {
  await visitor.open("robot-adversary");
  await visitor.strike("Auto Play");
  await expect(visitor.moves.nth(3)).toBeVisible();
  await visitor.strike("Return");
  await expect(visitor.status).toHaveText(/Your move/);
  const count = await visitor.moves.count();
  await visitor.level.selectOption("1: 1 second");
  await visitor.press("Swap sides");
  await expect(visitor.moves).toHaveCount(count + 1);
});
