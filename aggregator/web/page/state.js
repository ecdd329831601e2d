// The view's state lives in the address, after the #, so that every view is a link.

/** @type {State} */
const DEFAULT_STATE = {
  page: "",
  level: "global",
  scope: "",
  window: "",
  at: "",
  from: "",
  to: "",
  metric: "",
  filter: "",
  chart: "",
};

/** @returns {State} */
export function readState() {
  const state = { ...DEFAULT_STATE, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
  return state.level === "user" || state.level === "domain"
    ? state
    : { ...state, level: "global", scope: "" };
}

/** @param {Partial<State>} changes */
export function linkTo(changes) {
  const members = Object.entries({ ...readState(), ...changes });
  return `#${new URLSearchParams(members.filter(([name, value]) => value !== DEFAULT_STATE[/** @type {keyof State} */ (name)]))}`;
}

/** @param {Scope} target */
export const linkToScope = ({ level, scope }) => linkTo({ page: "", level, scope, filter: "" });

/** @param {Partial<State>} changes */
export const go = (changes) => location.assign(linkTo(changes));

/**
 * Changes the address without a step in the history, and without telling anyone.
 * @param {Partial<State>} changes
 */
export const amend = (changes) => history.replaceState(null, "", linkTo(changes));
