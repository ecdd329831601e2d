// Picks one of the plan's windows, an earlier one of them, or a range.
import { el, fill, icon } from "./dom.js";
import { go, linkTo } from "./state.js";
import { fromWallClock, now, spanLabel, spanOf, toWallClock } from "./times.js";

/** None for a range. @param {Plan} plan @param {State} state */
export function chosenWindow(plan, state) {
  if (state.from && state.to) return undefined;
  return plan.windows.find(({ name }) => name === state.window) ?? plan.windows[0];
}

/**
 * What asks for the time just before or after a board's.
 * @param {Span} span @param {PlanWindow | undefined} window @param {-1 | 1} direction
 * @returns {Pick<State, "at" | "from" | "to">}
 */
export function neighbour({ from, to }, window, direction) {
  const shift = direction * (to - from);
  if (!window) return { at: "", from: `${from + shift}`, to: `${to + shift}` };
  // A sliding window is named by its end, a tumbling one by any instant within it.
  const at = window.slide ? to + shift : direction < 0 ? from - 1 : to;
  return { at: `${at}`, from: "", to: "" };
}

/** @param {string} timeZone */
function rangeDialog(timeZone) {
  const [from, to] = [0, 1].map(() => el("input", { type: "datetime-local", required: true }));
  const check = () => to.setCustomValidity(to.value > from.value ? "" : "The end must come after the start.");
  const submit = () => {
    const [start, end] = [from, to].map((input) => `${fromWallClock(input.value, timeZone)}`);
    go({ from: start, to: end, window: "", at: "" });
  };
  const cancel = el("button", { type: "button", click: () => element.close() }, "Cancel");
  /** @type {HTMLDialogElement} */
  const element = el(
    "dialog",
    { class: "card", "aria-label": "Choose a range" },
    el(
      "form",
      { method: "dialog", class: "stack", input: check, submit },
      el("h2", {}, "Choose a range"),
      el("label", {}, `From (${timeZone})`, from),
      el("label", {}, `To (${timeZone})`, to),
      el("div", { class: "actions" }, cancel, el("button", { class: "primary" }, "Show")),
    ),
  );
  /** @param {Span} span */
  function open(span) {
    from.value = toWallClock(span.from, timeZone);
    to.value = toWallClock(Math.ceil(span.to / 60) * 60, timeZone);
    check();
    element.showModal();
  }
  return { element, open };
}

/** @param {Plan} plan */
export function timePicker(plan) {
  const controls = el("div", { class: "time-picker" });
  const dialog = rangeDialog(plan.time_zone);

  /** @param {State} state @param {Edition} board @param {PlanWindow | undefined} window */
  function stepper(state, board, window) {
    const span = spanOf(board);
    const current = window !== undefined && !state.at;
    const later = neighbour(span, window, 1);
    const reachesNow = window && 2 * span.to - span.from > now();
    /** @param {string} label @param {"left" | "right"} picture @param {Partial<State> | false} target */
    const arrow = (label, picture, target) =>
      el(
        "a",
        { href: target ? linkTo(target) : undefined, "aria-label": label, title: label, "data-focus": label },
        icon(picture),
      );
    const status = current && el("i", { class: "pulse", title: "Updates by itself" });
    return el(
      "div",
      { class: "segments stepper" },
      arrow("Earlier", "left", neighbour(span, window, -1)),
      el(
        "span",
        {},
        status,
        spanLabel(span, plan.time_zone),
        !current && el("span", { class: "tag" }, board.state),
      ),
      arrow("Later", "right", !current && (reachesNow ? { at: "" } : span.to < now() && later)),
    );
  }

  return {
    element: el("div", {}, controls, dialog.element),
    /** @param {State} state @param {Edition | undefined} board any of those shown */
    show(state, board) {
      const chosen = chosenWindow(plan, state);
      const windows = plan.windows.map((window) => {
        const href = linkTo({ window: window.name, at: "", from: "", to: "" });
        const marks = { "aria-current": window === chosen && "true", "data-focus": window.name };
        return el("a", { href, title: window.length, ...marks }, window.name);
      });
      const click = () => dialog.open(board ? spanOf(board) : { from: now() - 3600, to: now() });
      const range = el("button", { "aria-current": !chosen && "true", "data-focus": "…", click }, "Range");
      const choices = el("nav", { class: "segments windows", "aria-label": "Window" }, ...windows, range);
      fill(controls, board && stepper(state, board, chosen), choices);
    },
  };
}
