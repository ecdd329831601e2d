// The page of `edgetop report --output html`. report_page.cpp joins this module and all that it imports
// into one script, so their top-level names must differ.
import { boardGrid } from "./board_grid.js";
import { el, fill, notice, saveCsv } from "./dom.js";
import { masthead } from "./masthead.js";
import { count, percent } from "./numbers.js";
import { globalChips, scopeHeading } from "./scope_heading.js";
import { allScopes, scopePicker } from "./scope_picker.js";
import { amend, readState } from "./state.js";
import { tileRow } from "./tile.js";

/** A report does not carry its plan. These are the keys of the default one. */
const DEFAULT_KEYS = new Map([
  ["top_url_pv", "url"],
  ["top_url_traffic", "url"],
  ["top_referer", "referer"],
  ["top_referer_traffic", "referer"],
  ["top_ua", "user_agent"],
  ["top_status", "status"],
  ["top_client_ip", "client_ip"],
  ["top_client_traffic", "client_ip"],
  ["top_domain", "domain"],
]);

/** @param {string | number} value */
function csvCell(value) {
  const text = value !== "-" && /^ *[=+\-@]/.test(`${value}`) ? `'${value}` : `${value}`;
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * The same bytes as `--output csv` gives for this board.
 * @param {Board} board
 */
function downloadBoard({ metric, level, scope, rows }) {
  const lines = rows.map(({ rank, key, value, upper }) =>
    [metric, level, scope, rank, key, value, upper].map(csvCell),
  );
  const text = `metric,level,scope,rank,key,value,upper\n${lines.map((cells) => `${cells.join(",")}\n`).join("")}`;
  saveCsv(new Blob([text], { type: "text/csv" }), [metric, scope || level]);
}

/** @param {FileReport} report */
function showReport({ lines, boards }) {
  /** @param {Level} level */
  const namesAt = (level) => [
    ...new Set(boards.filter((board) => board.level === level).map((board) => board.scope)),
  ];
  const names = { users: namesAt("user"), domains: namesAt("domain") };
  const domains = new Set(names.domains);
  const hasGlobal = namesAt("global").length > 0;
  const scopes = allScopes(names, hasGlobal);

  const heading = el("div", { class: "stack" });
  const grid = boardGrid(downloadBoard);
  const figures = tileRow(
    ["Lines read", count(lines.read), "in all the input"],
    ["Counted", count(lines.counted), percent(lines.counted, lines.read)],
    ["Rejected", count(lines.rejected), "did not fit the format"],
    ["Excluded", count(lines.excluded), "left out by the plan"],
  );
  const nothing = el("div", { class: "card" }, notice("empty", "No boards", "No line was counted."));
  fill(
    document.body,
    masthead(
      el("span", { class: "tag" }, "report"),
      scopePicker(() => scopes),
    ),
    el("main", { class: "stack" }, heading, figures, boards.length > 0 ? grid.element : nothing),
  );

  function draw() {
    if (readState().level === "global" && scopes.length > 0) amend(scopes[0]);
    const state = readState();
    const own = boards.filter(({ level, scope }) => level === state.level && scope === state.scope);
    fill(heading, scopeHeading(state, hasGlobal), state.level === "global" && globalChips(names));
    const slots = own.map((board) => ({
      metric: { name: board.metric, key: DEFAULT_KEYS.get(board.metric), value: board.value },
      board,
    }));
    grid.show(slots, domains);
  }
  addEventListener("hashchange", () => {
    draw();
    scrollTo(0, 0);
  });
  draw();
}

showReport(JSON.parse(document.getElementById("report")?.textContent ?? ""));
