// What goes wrong gets a clear message, and loses no game.

import { expect } from "@playwright/test";

import { fillStore } from "./editing";
import { test } from "./playing";

test("a bad game or move is refused, and the game in hand stays", async ({ page, visitor }) => {
  await visitor.open("channel-f");
  await visitor.openPgn("1. d4 d5");
  await expect(visitor.moves).toHaveCount(2);
  await visitor.openPgn("1. e4 e5\n2. Ke3");
  await visitor.isTold(/line 2: .*“Ke3” is illegal/);
  await visitor.openPgn("");
  await visitor.isTold("holds no game");
  await visitor.openPgn('[FEN "4k3/8/8/8/8/8/8/R3K3 w - - 0 1"]');
  await visitor.isTold("This machine cannot set up positions.");
  await page.getByLabel("Type a move").fill("<b>e9</b>");
  await page.keyboard.press("Enter");
  await visitor.isTold("“<b>e9</b>”");
  await expect(visitor.moves).toHaveText(["d4", "d5"]);
});

test("a long game shows its progress, and can be given up half entered", async ({ page, visitor }) => {
  await visitor.open("robot-adversary");
  await visitor.openPgn("1. d4 d5");
  await expect(visitor.moves).toHaveCount(2);
  await visitor.openPgn("Nf3 Nf6 Ng1 Ng8 ".repeat(500));
  await expect(page.getByRole("progressbar")).toHaveAttribute("max", "2000");
  await visitor.press("Cancel");
  await visitor.isOn("robot-adversary");
  await expect(visitor.moves).toHaveText(["d4", "d5"]);
});

test("a crashed worker is replaced, with the game", async ({ page, visitor }) => {
  await visitor.open("microchess");
  await visitor.drag("e2", "e4");
  await expect(visitor.moves).toHaveCount(2);
  await page.workers()[0]?.evaluate(() => {
    onmessage = () => {
      throw new Error("out of memory");
    };
  });
  await visitor.isTold("The emulator crashed");
  await visitor.isOn("microchess");
  await visitor.drag("g1", "f3");
  await expect(visitor.moves).toHaveText(["e4", /./, "Nf3", /./]);
});

test("a program that is quit can be switched on again", async ({ visitor }) => {
  await visitor.open("cpm");
  await visitor.drag("e2", "e4");
  await expect(visitor.moves).toHaveCount(2);
  await visitor.strike("Q", "U", "I", "T", "RETURN");
  await visitor.isTold("The program has ended.");
  await visitor.press("Switch on again");
  await visitor.isOn("cpm");
  await expect(visitor.screen).toContainText("2. White?");
});

test("a full store is told, and play goes on", async ({ page, visitor }) => {
  await visitor.open("microchess");
  await fillStore(page);
  await visitor.drag("e2", "e4");
  await visitor.isTold("The game could not be saved, because the browser's store is full.");
  await expect(visitor.moves).toHaveCount(2);
});

test("a damaged save, link or download is told", async ({ page, visitor }) => {
  await page.addInitScript(() => {
    const saved = { pgn: "1. e5", level: 1, twoPlayers: false, isTurned: false, isThinking: false };
    localStorage.setItem("ply8.play.game.microchess", JSON.stringify(saved));
    localStorage.setItem("ply8.play.game.constellation", "{");
  });
  await page.goto("./#play/zx81");
  await visitor.isTold("There is no machine called “zx81”.");
  await visitor.isTold("The game could not be restored");
  await visitor.isOn("constellation");

  await page.goto("./#play/microchess");
  await visitor.isTold(/The saved game, line 1: .*“e5” is illegal/);
  await visitor.press("Start a new game");
  await visitor.isOn("microchess");

  await page.route("**/trs80*.kit", (route) => route.fulfill({ body: "<html>" }));
  await page.goto("./#play/trs80");
  await visitor.isTold("The machine's file is damaged");
  await page.route("**/c64*.kit", (route) => route.fulfill({ status: 404 }));
  await page.goto("./#play/c64");
  await visitor.isTold("could not be fetched (status 404)");
});
