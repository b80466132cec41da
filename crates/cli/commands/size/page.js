for (const row of document.querySelectorAll(".opens")) {
  row.onclick = () => row.classList.toggle("open", !row.nextElementSibling.toggleAttribute("hidden"));
  row.onkeydown = (event) => void (event.key === "Enter" && row.click());
}
for (const button of document.querySelectorAll("th > button")) button.onclick = () => {
  const [heading, table] = [button.parentElement, button.closest("table")];
  const key = (body) => Number(body.rows[0].cells[heading.cellIndex].dataset.key) || 0;
  const text = (body) => body.rows[0].cells[heading.cellIndex].textContent;
  const sign = (heading.ariaSort ?? (heading.cellIndex < 2 ? "descending" : "ascending")) === "descending" ? 1 : -1;
  for (const other of heading.parentElement.cells) other.ariaSort = other !== heading ? null : sign > 0 ? "ascending" : "descending";
  table.append(...[...table.tBodies].sort((a, b) => sign * (key(a) - key(b) || text(a).localeCompare(text(b)))));
};
