// Says how far a board can be trusted.
import { el, icon } from "./dom.js";
import { amount, count, plural } from "./numbers.js";

const MAX_NAMED_NODES = 5;

/** @param {Board} board */
export function proofMark(board) {
  const title = board.exact
    ? "Proved equal to a full count of every line that the nodes counted"
    : "Each true value lies within the bounds shown";
  return board.exact
    ? el("span", { class: "mark good", title }, icon("check"), "Exact")
    : el("span", { class: "mark warn", title }, icon("warning"), "Not exact");
}

/** @param {Board} board */
export function proofCaveats(board) {
  const caveats = [];
  if (board.nodes?.missing.length) {
    const { missing, reported, expected } = board.nodes;
    const more =
      missing.length > MAX_NAMED_NODES ? ` and ${count(missing.length - MAX_NAMED_NODES)} more` : "";
    const names = missing.slice(0, MAX_NAMED_NODES).join(", ");
    caveats.push(`${count(reported)} of ${plural(expected, "node")} reported. Missing: ${names}${more}.`);
  }
  if (board.partial) caveats.push("Only a part of this time was counted.");
  if (!board.exact && board.unlisted_upper > 0) {
    caveats.push(`No unlisted key has more than ${amount(board.unlisted_upper, board.value)}.`);
  }
  const lost = Object.entries(board.lost ?? {}).filter(([, lines]) => lines > 0);
  if (lost.length > 0) {
    caveats.push(
      `Lines lost fleet-wide: ${lost.map(([cause, lines]) => `${count(lines)} ${cause}`).join(", ")}.`,
    );
  }
  return caveats.length > 0 && el("p", { class: "caveats" }, caveats.join(" "));
}
