// The table of `verify`: a row for each machine and a column for each group of checks, filled as they end.

import { h } from "../shell/dom";
import type { Checked, VerifyProgress } from "../toolchain/api";

interface Row {
  title: string;
  state: "waiting" | "building" | "checking" | "crashed";
  /** The group of each check. */
  planned: string[];
  checked: Checked[];
}

export class CheckTable {
  readonly #rows: Map<string, Row>;
  readonly #ranks = new Map<string, number>();
  readonly #table = h("table", { class: "checks", "aria-label": "Checks" });
  readonly #summary = h("p", { role: "status", class: "summary" });
  readonly #failures = h("div", { class: "stack" });
  readonly #skips = h("ul", { class: "muted" });
  readonly #skipped = h(
    "details",
    { hidden: true },
    h("summary", { class: "muted" }, "Skipped checks"),
    this.#skips,
  );
  readonly element = h(
    "div",
    { class: "stack" },
    this.#summary,
    h("div", { class: "scrolls" }, this.#table),
    this.#failures,
    this.#skipped,
  );
  #isFinished = false;

  constructor(machines: { name: string; title: string }[]) {
    this.#rows = new Map(
      machines.map(({ name, title }) => [name, { title, state: "waiting", planned: [], checked: [] }]),
    );
  }

  get done(): number {
    return this.#checked().length;
  }

  /** Machines count alike, since their checks are not known until they are built. */
  get share(): number | undefined {
    const shares = [...this.#rows.values()].map((row) => row.checked.length / (row.planned.length || 1));
    return shares.reduce((sum, share) => sum + share) / shares.length || undefined;
  }

  begin(machine: string) {
    this.#update(machine, (row) => (row.state = "building"));
  }

  note(machine: string, event: VerifyProgress) {
    this.#update(machine, (row) => {
      if (event.event === "planned") {
        for (const [rank, name] of event.groups) this.#ranks.set(name, rank);
        [row.state, row.planned] = ["checking", event.groups.map(([, name]) => name)];
        return;
      }
      row.checked.push(event);
      const heading = `${row.title}, ${event.group}: ${event.name}`;
      if (event.verdict === "failed") this.#fail(heading, event.cause ?? "");
      if (event.verdict === "skipped") {
        this.#skips.append(h("li", {}, `${heading}, as ${event.cause ?? ""}`));
        this.#skipped.hidden = false;
      }
    });
  }

  giveUp(machine: string, cause: string) {
    this.#update(machine, (row) => {
      row.state = "crashed";
      this.#fail(row.title, cause);
    });
  }

  finish() {
    this.#isFinished = true;
    const [rows, checked] = [[...this.#rows.values()], this.#checked()];
    const isWhole = rows.every(
      (row) => row.state === "checking" && row.checked.length === row.planned.length,
    );
    const [passed, failed, skipped] = counts(checked);
    const caveat = !isWhole
      ? ". Not every check was run."
      : passed + failed > 0
        ? ""
        : ". Nothing has been verified.";
    this.#summary.textContent = `${passed} passed, ${failed} failed, ${skipped} skipped${caveat}`;
    this.#summary.classList.add(failed > 0 ? "failed" : caveat ? "skipped" : "passed");
    this.#draw();
  }

  #checked(): Checked[] {
    return [...this.#rows.values()].flatMap((row) => row.checked);
  }

  #fail(heading: string, cause: string) {
    this.#failures.append(h("pre", { class: "report error" }, h("b", {}, heading), `\n${cause.trimEnd()}`));
  }

  #update(machine: string, change: (row: Row) => void) {
    const row = this.#rows.get(machine);
    if (row) change(row);
    this.#draw();
  }

  #draw() {
    const groups = [...this.#ranks].sort((a, b) => a[1] - b[1]).map(([name]) => name);
    const line = (row: Row) => {
      const state = this.#isFinished ? "not run" : `${row.state}…`;
      const cells = row.planned.length
        ? groups.map((group) => cell(row, group))
        : [h("td", { colspan: groups.length || 1, class: "waiting" }, state)];
      return h("tr", {}, h("th", { scope: "row" }, row.title), ...cells);
    };
    const headings = ["machine", ...groups].map((name) => h("th", { scope: "col" }, name));
    this.#table.replaceChildren(
      h("thead", {}, h("tr", {}, ...headings)),
      h("tbody", {}, ...[...this.#rows.values()].map(line)),
    );
  }
}

function counts(checks: Checked[]): [passed: number, failed: number, skipped: number] {
  const count = (verdict: Checked["verdict"]) => checks.filter((check) => check.verdict === verdict).length;
  return [count("passed"), count("failed"), count("skipped")];
}

function cell(row: Row, group: string) {
  const total = row.planned.filter((name) => name === group).length;
  const checked = row.checked.filter((check) => check.group === group);
  const [passed, failed, skipped] = counts(checked);
  if (total === 0) return h("td", { class: "waiting" }, "–");
  if (checked.length < total && failed === 0)
    return h("td", { class: "waiting" }, `${checked.length} of ${total}`);
  const part = (count: number, word: string, tone: string) =>
    count > 0 && h("span", { class: tone }, `${count} ${word}`);
  return h(
    "td",
    {},
    part(passed, "ok", "passed"),
    part(failed, "failed", "failed"),
    part(skipped, "skipped", "skipped"),
  );
}
