import { el } from "./dom.js";

/**
 * One headline figure.
 * @param {string} label @param {string} figure @param {Child[]} remark
 */
export function tileContent(label, figure, ...remark) {
  return [el("span", { class: "label" }, label), el("strong", {}, figure), el("small", {}, ...remark)];
}

/** @param {[label: string, figure: string, remark: string][]} tiles */
export function tileRow(...tiles) {
  return el(
    "div",
    { class: "card tiles" },
    ...tiles.map((tile) => el("div", { class: "tile" }, ...tileContent(...tile))),
  );
}
