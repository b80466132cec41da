// Gives the player module its time, tick by tick.

import playerUrl from "../../generated/player.wasm?url";
import type { Kit } from "../shell/handover";
import { WasmWorker } from "../shell/worker";
import type { Command, Machine, PlayerApi, Progress, Saved, Update } from "./api";

const TICK_MS = 25;
/** Flat out, a tick should take about this long, so that keys are still heeded. */
const HURRIED_TICK_MS = 40;
/** A page that has fallen further behind does not catch up. A tab in the background is woken only once a second. */
const greatestLag = () => (document.hidden ? 1.5 : 0.25);

const worker = new WasmWorker<PlayerApi>(playerUrl);

export interface Listener {
  switchedOn(machine: Machine): void;
  progress(progress: Progress): void;
  update(update: Update): void;
  isFlatOut(): boolean;
  isPaused(): boolean;
}

export class Runner {
  readonly #commands: Command[] = [];
  readonly #ended = new AbortController();

  constructor(private readonly listener: Listener) {}

  send(command: Command) {
    this.#commands.push(command);
  }

  switchOff() {
    this.#ended.abort();
  }

  /** Ends when the machine stops. It throws what `WasmWorker` does: `Cancelled` after `switchOff`. */
  async run(kit: Kit, saved: Saved | undefined): Promise<NonNullable<Update["stop"]>> {
    const { listener } = this;
    const options = {
      signal: this.#ended.signal,
      onProgress: (progress: Progress) => listener.progress(progress),
    };
    const seed = Math.floor(Math.random() * 2 ** 32);
    listener.switchedOn(await worker.call("switchOn", { kit, seed, saved }, options));
    let [last, stride] = [performance.now(), 0];
    for (;;) {
      const start = performance.now();
      const elapsed = Math.min((start - last) / 1000, greatestLag());
      last = start;
      if (listener.isPaused() && !options.signal.aborted) {
        await sleep(4 * TICK_MS);
        continue;
      }
      const time = { elapsed, flatOut: listener.isFlatOut() ? Math.max(stride, 0.1) : undefined };
      const update = await worker.call("tick", { time, commands: this.#commands.splice(0) }, options);
      listener.update(update);
      if (update.stop) return update.stop;
      const spent = performance.now() - start;
      stride = update.isHurrying
        ? Math.min((time.flatOut ?? 0) * Math.min(HURRIED_TICK_MS / spent, 2), 30)
        : 0;
      if (!update.isHurrying) await sleep(TICK_MS - spent);
    }
  }
}

const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));
