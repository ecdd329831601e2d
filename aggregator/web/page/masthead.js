// The bar at the top of every page, with the switch between light and dark.
import { el, icon } from "./dom.js";

const THEME_KEY = "edgetop.theme";

/** A report in a sandboxed frame has no storage. */
function themeStorage() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  themeStorage()?.setItem(THEME_KEY, dataset.theme);
  dispatchEvent(new Event("themechange"));
}

/** @param {Child} navigation @param {Child[]} tools */
export function masthead(navigation, ...tools) {
  document.documentElement.dataset.theme = themeStorage()?.getItem(THEME_KEY) ?? "";
  const label = "Switch between light and dark";
  const theme = el(
    "button",
    { class: "quiet", "aria-label": label, title: label, click: switchTheme },
    icon("theme"),
  );
  return el(
    "header",
    { class: "masthead" },
    el("a", { class: "brand", href: "#" }, icon("logo"), "edgetop"),
    navigation,
    el("div", { class: "tools" }, ...tools, theme),
  );
}
