// Which sample is shown. The visitor's own is kept in the browser. One from a link is kept only in the address,
// so nothing that is done to it can touch the other.

import { tell } from "../shell/messages";
import { currentRoute, go, onRoute, rewrite } from "../shell/route";
import { Stored } from "../shell/storage";
import { pack, unpack } from "./link";
import { FIRST_SAMPLE, isSample, type Sample } from "./sample";

const DAMAGED =
  "This link is damaged or cut short, so its program cannot be read. Your own program is shown.";

const stored = new Stored("compare", "Your program", isSample);

export class SampleStore {
  #own = stored.load() ?? FIRST_SAMPLE;
  #linked: Sample | undefined;
  /** The end of the address that is shown, once there has been one. */
  #rest: string | undefined;

  /** `onSwitch` hears of each sample that takes another's place, but not of changes to one. */
  follow(onSwitch: () => void) {
    onRoute(({ view, rest }) => {
      if (view === "compare" && rest !== this.#rest) void this.#open(rest).then(onSwitch);
    });
    stored.follow((kept) => {
      this.#own = kept;
      if (!this.#linked) onSwitch();
    });
  }

  get sample(): Sample {
    return this.#linked ?? this.#own;
  }

  get isLinked(): boolean {
    return this.#linked !== undefined;
  }

  change(changes: Partial<Sample>) {
    if (this.#linked) void this.#keepInAddress((this.#linked = { ...this.#linked, ...changes }));
    else stored.save((this.#own = { ...this.#own, ...changes }));
  }

  /** Puts the linked sample in the place of the visitor's own. */
  adopt() {
    stored.save((this.#own = this.sample));
    go("compare");
  }

  async #open(rest: string) {
    this.#rest = rest;
    const linked = rest ? await unpack(rest) : undefined;
    if (this.#rest !== rest) return;
    this.#linked = linked;
    if (rest && !linked) {
      tell(DAMAGED, "error");
      rewrite("compare", (this.#rest = ""));
    }
  }

  async #keepInAddress(sample: Sample) {
    const rest = await pack(sample).catch(() => undefined);
    if (this.#linked !== sample || currentRoute().view !== "compare") return;
    if (rest) rewrite("compare", (this.#rest = rest));
    else
      tell(
        "This program has outgrown its link. Keep it as your own, or a reload will lose your changes.",
        "warning",
      );
  }
}
