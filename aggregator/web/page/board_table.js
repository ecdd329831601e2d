// One board as a ranked table: bars, shares, movement, and a last row for all that is not shown.
import { el } from "./dom.js";
import { amount, count, percent, sum } from "./numbers.js";

/** @param {number} rank @param {number | undefined} before */
function movement(rank, before) {
  if (before === undefined) return el("span", { class: "new", title: "Not on the previous board" }, "new");
  if (before === rank) return el("span", { class: "same", title: "Same rank as before" }, "–");
  const [direction, arrow] = before > rank ? ["up", "▲"] : ["down", "▼"];
  const title = `${direction} from rank ${before}`;
  return el(
    "span",
    { class: direction, title, role: "img", "aria-label": title },
    `${arrow} ${Math.abs(before - rank)}`,
  );
}

/**
 * A key that is a domain, or begins with one, leads to that domain's boards.
 * @param {string} key @param {(domain: string) => string | undefined} linkToDomain
 */
function keyText(key, linkToDomain) {
  if (key === "-") return [el("span", { class: "muted" }, "(none)")];
  const [domain] = key.split(/[/ ]/, 1);
  const href = linkToDomain(domain);
  return href ? [el("a", { href, "data-focus": key }, domain), key.slice(domain.length)] : [key];
}

/**
 * @param {Board} board
 * @param {Row[]} rows those to show
 * @param {Board | undefined} previous
 * @param {(domain: string) => string | undefined} linkToDomain
 */
export function boardTable(board, rows, previous, linkToDomain) {
  // After a window with no traffic every key would be new, which says nothing.
  const ranksBefore = previous?.rows.length
    ? new Map(previous.rows.map((row) => [row.key, row.rank]))
    : undefined;

  /** @param {number} value @param {string} text @param {Child} bound */
  const figures = (value, text, bound) => [
    el("td", { class: "value", title: `${count(value)} ${board.value}` }, text, bound),
    el("td", { class: "share" }, percent(value, board.total)),
  ];

  /** @param {Row} row */
  function line({ rank, key, value, upper }) {
    const bar = el("span", { class: "bar" });
    bar.style.width = `${(100 * value) / board.rows[0].value}%`;
    return el(
      "tr",
      {},
      el("td", { class: "rank" }, count(rank)),
      el("th", { class: "key", scope: "row", title: key }, bar, el("bdi", {}, ...keyText(key, linkToDomain))),
      ...figures(
        value,
        amount(value, board.value),
        upper > value && el("small", {}, `to ${amount(upper, board.value)}`),
      ),
      ranksBefore && el("td", { class: "move" }, movement(rank, ranksBefore.get(key))),
    );
  }

  const others = board.total - sum(rows, (row) => row.value);
  const othersText = (rows.some((row) => row.upper > row.value) ? "≤ " : "") + amount(others, board.value);
  const othersLine = el(
    "tr",
    {},
    el("td", { class: "rank" }),
    el("th", { class: "key", scope: "row" }, el("bdi", {}, "All others")),
    ...figures(others, othersText, null),
    ranksBefore && el("td", { class: "move" }),
  );
  const columns = {
    rank: "#",
    key: "Key",
    value: board.value,
    share: "Share",
    ...(ranksBefore && { move: "Move" }),
  };
  const head = Object.entries(columns).map(([name, label]) => el("th", { class: name, scope: "col" }, label));
  return el(
    "table",
    { class: `ranking ${board.value}` },
    el("thead", {}, el("tr", {}, ...head)),
    el("tbody", {}, ...rows.map(line)),
    others > 0 && el("tfoot", {}, othersLine),
  );
}
