// Opens a function's row to show its code, and sorts a table by the heading that is clicked.

for (const row of document.querySelectorAll("tr")) {
  const code = row.nextElementSibling;
  if (!row.classList.contains("opens") || !code) continue;
  row.onclick = () => row.classList.toggle("open", !code.toggleAttribute("hidden"));
  row.onkeydown = (event) => {
    if (event.key === "Enter") row.click();
  };
}

for (const heading of document.querySelectorAll("th")) {
  const [button, table] = [heading.querySelector("button"), heading.closest("table")];
  if (!button || !table) continue;
  button.onclick = () => {
    sort(table, heading);
  };
}

/**
 * Names begin in ascending order, and figures with the largest. Each further click turns the order round.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sort(table, heading) {
  const ascends = heading.ariaSort ? heading.ariaSort === "descending" : heading.cellIndex < 2;
  for (const other of table.querySelectorAll("th[aria-sort]")) other.ariaSort = null;
  heading.ariaSort = ascends ? "ascending" : "descending";
  const rows = [...table.tBodies].map((body) => {
    const cell = body.rows[0]?.cells[heading.cellIndex];
    return { body, key: Number(cell?.dataset["key"] ?? 0), text: cell?.textContent ?? "" };
  });
  rows.sort((a, b) => (ascends ? 1 : -1) * (a.key - b.key || a.text.localeCompare(b.text)));
  table.append(...rows.map((row) => row.body));
}
