// Above the machine: what it is, how fast it runs, and its images.

import { h } from "../shell/dom";
import { Stored } from "../shell/storage";
import { button } from "../shell/widgets";
import type { Icon } from "../shell/icons";
import type { Machine } from "./api";
import { describeCpu } from "./catalogue";
import { downloadImages } from "./images";

/** The speed is measured over this long. */
const GAUGE_MS = 1000;

function toggle(label: string, icon: Icon, name: string, atFirst: boolean, onChange?: () => void) {
  const stored = new Stored(`play.${name}`, "That setting", (value) => typeof value === "boolean");
  const isOn = () => element.ariaPressed === "true";
  const onclick = () => {
    element.ariaPressed = String(!isOn());
    stored.save(isOn());
    onChange?.();
  };
  const element = button(label, onclick, { icon });
  element.ariaPressed = String(stored.load() ?? atFirst);
  return { element, isOn };
}

function size(bytes: number): string {
  return bytes < 1024 ? `${bytes} bytes` : `${Number((bytes / 1024).toFixed(1))} KB`;
}

export function heading(onSettingChange: () => void) {
  let machine: Machine | undefined;
  let gauge = { since: 0, seconds: 0, text: "" };
  const [title, facts, clock] = [h("h1"), h("p", { class: "muted" }), h("span", { class: "muted clock" })];
  const sound = toggle("Sound", "sound", "sound", true, onSettingChange);
  const flatOut = toggle("Flat out", "speed", "flat-out", false, onSettingChange);
  const images = button("Images", () => machine && downloadImages(machine), { icon: "download" });
  const element = h(
    "header",
    { class: "machine-heading" },
    h("div", {}, title, facts),
    h("div", { class: "row" }, sound.element, flatOut.element, images),
  );
  return {
    element,
    clock,
    hasSound: sound.isOn,
    isFlatOut: flatOut.isOn,
    /** The machine itself is not known until it is switched on. */
    set(name: string, known?: Machine) {
      machine = known;
      title.textContent = known?.title ?? name;
      images.disabled = !known;
      clock.textContent = "";
      if (!known) return void (facts.textContent = "\u00a0");
      const memory = [`program ${size(known.romUsed)}`, known.ramUsed > 0 && `RAM ${size(known.ramUsed)}`];
      facts.textContent = [describeCpu(known), known.engine, ...memory].filter(Boolean).join(" · ");
    },
    showTime(seconds: number, isHurrying: boolean) {
      const now = performance.now();
      if (!isHurrying) gauge = { since: now, seconds, text: "" };
      if (now - gauge.since > GAUGE_MS) {
        const times = (1000 * (seconds - gauge.seconds)) / (now - gauge.since);
        gauge = { since: now, seconds, text: `${Math.round(times)} × true speed · ` };
      }
      const time = `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
      const text = `${gauge.text}on for ${time}`;
      if (clock.textContent !== text) clock.textContent = text;
    },
  };
}
