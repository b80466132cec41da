export function mount(root: HTMLElement) {
  root.textContent = "compare";
}
