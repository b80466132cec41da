export function mount(root: HTMLElement) {
  root.textContent = "play";
}
