// The Play view: one machine at a time, whose game is saved at every change.

import "./play.css";
import "./board.css";
import "./machines.css";

import { type Child, h } from "../shell/dom";
import { BUILT } from "../shell/handover";
import { describe, sentence, tell } from "../shell/messages";
import { onRoute, rewrite } from "../shell/route";
import { button } from "../shell/widgets";
import { Cancelled, Crashed } from "../shell/worker";
import type { Machine, Progress, Saved, Send, Update } from "./api";
import { acceptBuilt, hasBuilt, kitOf, lastChosen, MACHINES, storedGame } from "./catalogue";
import { chooser } from "./chooser";
import { gamePanel } from "./game-panel";
import { heading } from "./heading";
import { savePgn } from "./pgn";
import { Runner } from "./runner";
import { Speaker } from "./sound";
import { type Stage, stageFor } from "./stage";

const FIRST_MACHINE = "constellation";
/** A worker that dies again within this time is not restarted unasked. */
const CRASH_PATIENCE_MS = 30_000;

export function mount(root: HTMLElement) {
  new PlayView(root);
}

class PlayView {
  readonly #send: Send = (command) => {
    // A set-up may hold a position that the machine will not leave.
    if (command.kind === "newGame" && this.#isSettingUp) void this.#run(undefined);
    else this.#runner?.send(command);
  };
  readonly #speaker = new Speaker();
  readonly #chooser = chooser();
  readonly #heading = heading(() => this.#speaker.silence());
  readonly #panel = gamePanel(this.#send, this.#heading.element);
  readonly #floor = h("div", { class: "floor" });
  readonly #curtain = h("div", { class: "curtain" });
  readonly #help = h("span", { class: "muted" });
  #name = "";
  #runner: Runner | undefined;
  #stage: Stage | undefined;
  #isSettingUp = false;
  #focusBeforeCover: Element | null = null;
  #lastCrash = -Infinity;
  /** Also here, for when the browser's store is full. */
  readonly #games = new Map<string, Saved>();

  constructor(private readonly root: HTMLElement) {
    root.classList.add("play");
    root.append(
      this.#chooser.element,
      h(
        "section",
        { class: "machine", "aria-label": "The machine" },
        this.#heading.element,
        h("div", { class: "stage" }, this.#floor, this.#curtain),
        h("footer", {}, this.#help, this.#heading.clock),
      ),
      this.#panel.element,
    );
    addEventListener("keydown", (event) => this.#passOn(event));
    onRoute(({ view, rest }) => (view === "play" ? this.#choose(rest) : this.#speaker.silence()));
  }

  #choose(asked: string) {
    const isNewBuild = acceptBuilt();
    if (isNewBuild) this.#games.delete(BUILT);
    const exists = (name?: string) => (name === BUILT ? hasBuilt() : MACHINES.some((it) => it.name === name));
    if (asked && !exists(asked)) {
      tell(
        asked === BUILT
          ? "You have built no machine yet."
          : `There is no machine called “${asked.slice(0, 40)}”.`,
        "warning",
      );
    }
    const name = [asked, this.#name, lastChosen.load()].find(exists) ?? FIRST_MACHINE;
    rewrite("play", name);
    this.#chooser.mark(name);
    if (name === this.#name && !isNewBuild) return;
    this.#name = name;
    lastChosen.save(name);
    this.#restart();
  }

  /** With the game as it was last shown. */
  #restart() {
    void this.#run(this.#games.get(this.#name) ?? storedGame(this.#name).load());
  }

  async #run(saved: Saved | undefined) {
    const [name, stored] = [this.#name, storedGame(this.#name)];
    let machine: Machine | undefined;
    let stage: Stage | undefined;
    const runner = new Runner({
      isFlatOut: this.#heading.isFlatOut,
      isPaused: () => this.root.hidden !== false,
      switchedOn: (known) => this.#heading.set(name, (machine = known)),
      progress: (progress) =>
        this.#showProgress(progress, () =>
          machine ? this.#restart() : this.#stop("The game was not entered.", saved),
        ),
      update: (update) => {
        if (!stage && machine && update.sight) {
          stage = stageFor(machine, update.sight, this.#send);
          this.#setStage(stage, machine);
        }
        this.#show(update);
        if (!update.state) return;
        saved = update.state.saved;
        this.#games.set(name, saved);
        stored.save(saved);
      },
    });
    this.#switchOff();
    this.#runner = runner;
    this.#heading.set(MACHINES.find((it) => it.name === name)?.title ?? "Your build");
    this.#cover(h("p", { role: "status" }, "Switching on…"));
    try {
      const kit = await kitOf(name);
      const { cause, isFault } = await runner.run(kit, saved);
      if (isFault) this.#stop(sentence(cause), saved);
      else
        this.#help.replaceChildren(
          `${sentence(cause)} `,
          button("Run again", () => this.#restart()),
        );
    } catch (error) {
      if (error instanceof Cancelled || this.#runner !== runner) return;
      if (error instanceof Crashed && performance.now() - this.#lastCrash > CRASH_PATIENCE_MS) {
        this.#lastCrash = performance.now();
        tell("The emulator crashed, and has been switched on again with your game.", "warning");
        return this.#restart();
      }
      this.#stop(sentence(describe(error)), saved);
    }
  }

  #switchOff() {
    this.#runner?.switchOff();
    this.#runner = undefined;
    this.#speaker.silence();
  }

  #setStage(stage: Stage, machine: Machine) {
    this.#stage = stage;
    this.#floor.replaceChildren(stage.element);
    this.#help.textContent = stage.help;
    this.root.dataset.machine = machine.name;
    this.#panel.setShown(machine.engine !== null);
  }

  #show({ sight, state, tones, notices, seconds, isHurrying }: Update) {
    this.#cover();
    if (sight) this.#stage?.show(sight);
    if (state) {
      this.#isSettingUp = state.mode === "setUp";
      this.#stage?.setState(state);
      this.#panel.setState(state);
    }
    if (this.#heading.hasSound()) this.#speaker.play(tones, seconds);
    this.#heading.showTime(seconds, isHurrying);
    for (const notice of notices) tell(sentence(notice), "warning");
  }

  #showProgress([entered, all]: Progress, cancel: () => void) {
    const bar = this.#curtain.querySelector("progress") ?? h("progress", { "aria-label": "Moves entered" });
    if (!bar.isConnected)
      this.#cover(h("p", {}, "Entering the game through the keys…"), bar, button("Cancel", cancel));
    Object.assign(bar, { max: Math.max(all, 1), value: entered });
  }

  #stop(reason: string, saved: Saved | undefined) {
    this.#switchOff();
    this.#cover(
      h("p", { role: "alert" }, reason),
      h(
        "div",
        { class: "row" },
        button("Switch on again", () => this.#restart(), { primary: true }),
        saved && button("Save PGN", () => savePgn(saved.pgn)),
        saved && button("Start a new game", () => void this.#run(undefined)),
      ),
    );
  }

  /** Without children, it uncovers the machine. */
  #cover(...children: Child[]) {
    const isCovered = children.length > 0;
    if (!isCovered && this.#curtain.hidden) return;
    const hadFocus = this.#curtain.contains(document.activeElement);
    if (this.#curtain.hidden) this.#focusBeforeCover = document.activeElement;
    this.#curtain.replaceChildren(isCovered ? h("div", { class: "card" }, ...children) : "");
    this.#curtain.hidden = !isCovered;
    this.#floor.inert = this.#panel.element.inert = isCovered;
    // What is inert loses the focus, which goes to the curtain's button meanwhile.
    const before = this.#focusBeforeCover;
    const isLost =
      hadFocus || document.activeElement === document.body || document.activeElement?.closest("[inert]");
    const next = isCovered ? this.#curtain.querySelector("button") : before;
    if (isLost && next instanceof HTMLElement) next.focus({ preventScroll: true });
  }

  /** Characters go to the machine from anywhere but a field. Other keys have their own uses on a button or a link. */
  #passOn(event: KeyboardEvent) {
    const { key, target } = event;
    const isShortcut =
      (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (this.root.hidden || !this.#stage?.takesKeys || isShortcut || event.defaultPrevented) return;
    if (!(target instanceof Element) || target.closest("input, select, textarea, dialog")) return;
    const isOnMachine = target === document.body || target.closest(".glass") !== null;
    if (/^\S$/u.test(key) || (isOnMachine && /^( |Enter|Backspace|Escape|Arrow.*)$/.test(key))) {
      event.preventDefault();
      this.#send({ kind: "key", key: { host: key } });
    }
  }
}
