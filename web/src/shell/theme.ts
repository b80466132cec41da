// Light or dark: the system's choice, until the visitor makes one.

import { Stored } from "./storage";
import { iconButton } from "./widgets";

const chosen = new Stored("theme", "The choice of colours", (value) => value === "light" || value === "dark");

export function themeButton(): HTMLButtonElement {
  const { dataset } = document.documentElement;
  dataset.theme = chosen.load() ?? "system";
  return iconButton("contrast", "Switch between light and dark", () => {
    const isDark =
      dataset.theme === "system"
        ? matchMedia("(prefers-color-scheme: dark)").matches
        : dataset.theme === "dark";
    chosen.save((dataset.theme = isDark ? "light" : "dark"));
  });
}
