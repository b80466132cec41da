// The controls that the views share. `widgets.css` has their looks, and classes for what needs no code.

import { type Child, h } from "./dom";
import { type Icon, icon } from "./icons";

export function button(label: string, onclick: () => void, look: { icon?: Icon; primary?: boolean } = {}) {
  const attributes = { type: "button", class: look.primary ? "button primary" : "button", onclick };
  return h("button", attributes, look.icon && icon(look.icon), label);
}

export function iconButton(name: Icon, label: string, onclick: () => void) {
  const attributes = { type: "button", class: "button quiet", title: label, "aria-label": label, onclick };
  return h("button", attributes, icon(name));
}

export function select(options: { value: string; label: string }[], onChange: (value: string) => void) {
  const choices = options.map(({ value, label }) => h("option", { value }, label));
  const element = h("select", { onchange: () => onChange(element.value) }, ...choices);
  return element;
}

export function field(label: string, control: HTMLElement) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

export function card(title: string, ...children: Child[]) {
  return h("section", { class: "card", "aria-label": title }, h("h2", {}, title), ...children);
}

/** Shows a modal dialog, which is removed when it is closed. */
export function dialog(title: string, ...children: Child[]) {
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    h(
      "header",
      {},
      h("h2", {}, title),
      iconButton("close", "Close", () => element.close()),
    ),
    ...children,
  );
  document.body.append(element);
  element.showModal();
  return element;
}
