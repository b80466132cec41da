// Playing with the page's board and controls.

import { readdirSync, readFileSync } from "node:fs";

import { expect } from "@playwright/test";
import { strFromU8, unzipSync } from "fflate";

import { test } from "./playing";

const generated = new URL("../generated/", import.meta.url);
const machines = readdirSync(new URL("kits", generated)).map((file) => file.replace(".kit", ""));

test("every real machine is offered", async ({ page, visitor }) => {
  await visitor.open("microchess");
  await expect(page.getByRole("navigation", { name: "Machines" }).getByRole("link")).toHaveCount(13);
  await page.getByRole("link", { name: /TRS-80/ }).click();
  await expect(visitor.screen).toContainText("WHITE TO MOVE");
});

for (const machine of machines) {
  test(`${machine} answers a dragged man, and has the game again after a reload`, async ({
    page,
    visitor,
  }) => {
    await visitor.open(machine);
    await visitor.drag("e2", "e4");
    await expect(visitor.moves).toHaveText(["e4", /./]);
    const played = await visitor.moves.allTextContents();

    await page.reload();
    await visitor.isOn(machine);
    await expect(visitor.moves).toHaveText(played);
    await visitor.drag("g1", "f3");
    await expect(visitor.moves).toHaveText([...played, "Nf3", /./]);

    await visitor.press("Take back");
    await expect(visitor.moves).toHaveText(played);
  });
}

test("at true speed the lamps point at the reply, and the machine is heard", async ({ page, visitor }) => {
  await visitor.open("constellation", { flatOut: false });
  await page.evaluate(() => {
    const lit = new Set<string | undefined>();
    const note = () => {
      for (const lamp of document.querySelectorAll<HTMLElement>("[data-light=on]"))
        lit.add(lamp.dataset.lamp);
      document.body.dataset.lit = [...lit].join(" ");
    };
    new MutationObserver(note).observe(document.body, { subtree: true, attributeFilter: ["data-light"] });
    AudioNode.prototype.connect = new Proxy(Reflect.get(AudioNode.prototype, "connect"), {
      apply(connect, node, to) {
        if (node instanceof OscillatorNode) document.body.dataset.hertz = String(node.frequency.value);
        return Reflect.apply(connect, node, to) as unknown;
      },
    });
  });
  await visitor.drag("e2", "e4");
  await expect(visitor.moves).toHaveCount(2);
  await expect(page.locator("body")).toHaveAttribute("data-lit", /\b[78]\b/);
  await expect(page.locator("body")).toHaveAttribute("data-hertz", /^\d{3,4}(\.|$)/);
});

test("the robot's arm carries its man, and a man taken goes to the tray", async ({ page, visitor }) => {
  await visitor.open("robot-adversary", { flatOut: false });
  await visitor.openPgn("1. e4 d5 2. exd5");
  await expect(page.locator(".hollow .man")).toHaveCount(1);
  await visitor.press("Hint");
  await expect(visitor.status).toHaveText("Busy…");
  await visitor.press("Flat out");
  await expect(page.locator(".pointed-at")).toHaveCount(2);
  await visitor.press("Flat out");
  await visitor.strike("Trace Back");
  await expect(page.locator(".held .man")).toBeVisible();
});

test("a search without end survives a reload, and Move now ends it", async ({ page, visitor }) => {
  await visitor.open("super-sensor-iv");
  await visitor.level.selectOption("7: endless");
  await visitor.drag("a2", "a3");
  await expect(visitor.status).toHaveText("Thinking…");
  await page.reload();
  await expect(page.locator(".clock")).toContainText("× true speed");
  await expect(visitor.level).toHaveValue("6");
  await visitor.press("Move now");
  await expect(visitor.moves).toHaveCount(2);
});

test("the men on a picture can be moved when the machine has turned it", async ({ page, visitor }) => {
  await visitor.open("c64");
  await visitor.press("Swap sides");
  await expect(page.locator(".board")).toHaveClass(/turned/);
  await visitor.drag("g8", "f6");
  await expect(visitor.screen).toContainText("Nf6");
});

test("a game can be played by keyboard alone", async ({ page, visitor }) => {
  await visitor.open("microchess");
  for (const key of ["Tab", "Tab", "Enter", "ArrowUp", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await expect(visitor.moves).toHaveText(["e4", /./]);
  await page.getByLabel("Type a move").focus();
  await page.keyboard.type("Nf3\n");
  await expect(visitor.moves).toHaveText(["e4", /./, "Nf3", /./]);
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test("each kind of machine fits, and takes a move by two taps", async ({ page, visitor }) => {
    await visitor.open("microchess");
    for (const machine of ["super-constellation", "c128", "cpm", "robot-adversary"]) {
      await page.getByRole("combobox", { name: "Machine", exact: true }).selectOption(machine);
      await visitor.isOn(machine);
      await visitor.square("d2").tap();
      await visitor.square("d4").tap();
      await expect(visitor.moves).toHaveText(["d4", /./]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    }
  });
});

test("a PGN file comes in, is played on with a promotion, and goes out with its tags", async ({
  page,
  visitor,
}) => {
  const name = "<img src=x onerror=alert(1)>";
  const text = `[White "${name}"]\n[FEN "8/1P4k1/8/8/8/8/p7/4K3 b - - 0 1"]\n\n1... Kg6 *`;
  await visitor.open("savant");
  await visitor.press("Open PGN");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), visitor.press("Choose a file…")]);
  await chooser.setFiles({ name: "game.pgn", mimeType: "text/plain", buffer: Buffer.from(text) });
  await expect(visitor.moves).toHaveText(["Kg6"]);
  await expect(page.locator(".names")).toContainText(name);

  await visitor.drag("b7", "b8");
  await page.getByRole("dialog").getByRole("button", { name: "white knight" }).click();
  await expect(visitor.moves).toHaveText(["Kg6", "b8=N", /./]);
  await expect(visitor.square("b8")).toHaveAccessibleName("b8, white knight");
  const saved = (await visitor.download("Save PGN")).toString();
  expect(saved).toContain(`[White "${name}"]`);
  expect(saved).toContain("1... Kg6 2. b8=N");
});

test("a mate ends the game, and a new game asks first only while one is open", async ({ page, visitor }) => {
  await visitor.open("trs80");
  await visitor.openPgn("1. f3 e5 2. g4");
  await expect(visitor.moves).toHaveCount(3);
  await visitor.press("New game");
  await visitor.press("Cancel");
  await visitor.press("Swap sides");
  await expect(visitor.status).toHaveText("Black wins");
  await visitor.press("New game");
  await expect(visitor.moves).toHaveCount(0);
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("the images are the command line's, and come with how to load them", async ({ page, visitor }) => {
  await visitor.open("c64");
  const { "README.txt": notes = new Uint8Array(), ...images } = unzipSync(await visitor.download("Images"));
  expect(Object.keys(images)).toEqual(
    expect.arrayContaining(["c64/chess.d64", "c64/chess.crt", "mame/c64/chess.80"]),
  );
  for (const [path, bytes] of Object.entries(images)) {
    expect(readFileSync(new URL(`out/${path}`, generated)).equals(bytes), path).toBe(true);
  }
  expect(strFromU8(notes)).toContain("write c64/chess.d64");
  await expect(page.getByRole("dialog")).toContainText('LOAD"CHESS",8');
});
