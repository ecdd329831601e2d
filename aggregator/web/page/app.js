// The dashboard: finds out who is looking, then keeps the page that the address names fresh.
import { get, hasStatus, messageOf } from "./api.js";
import { boardsPage } from "./boards_page.js";
import { el, fill, icon, notice } from "./dom.js";
import { fleetPage } from "./fleet_page.js";
import { masthead } from "./masthead.js";
import { allScopes, scopePicker } from "./scope_picker.js";
import { signInForm, signOutButton } from "./sign_in.js";
import { amend, linkTo, readState } from "./state.js";

const RETRY = 3;
const NAMES_REFRESH = 60;

/** @param {Child} content */
const showAlone = (content) => fill(document.body, masthead(null), el("main", {}, content));

/** @returns {Promise<Session>} */
async function openSession() {
  const me = await get("whoami");
  const [plan, names] = await Promise.all([get("plan"), get("scopes")]);
  return { plan, names, user: me.user ?? undefined };
}

/** @param {Session} session */
function run(session) {
  const seesAll = session.user === undefined;
  const navigation = el("nav", { class: "pages", "aria-label": "Pages" });
  const banner = el("div", { class: "banner optional", role: "alert" });
  const content = el("div");
  /** @param {unknown} error */
  const complain = (error) => fill(banner, icon("warning"), messageOf(error));
  const pages = { boards: boardsPage(session, complain), fleet: fleetPage() };
  const picker = scopePicker(() => allScopes(session.names, seesAll));
  fill(
    document.body,
    masthead(navigation, picker, signOutButton()),
    el("main", { class: "stack" }, banner, content),
  );

  let loading = new AbortController();
  let timer = 0;
  let namesLoaded = Date.now();

  /** @param {string} page @param {string} label */
  function pageLink(page, label) {
    const current = readState().page === page;
    return el(
      "a",
      { href: linkTo({ page, filter: "" }), "aria-current": current && "page", "data-focus": label },
      label,
    );
  }

  /** @param {AbortSignal} signal */
  async function loadPage(signal) {
    if (!seesAll && readState().level === "global") amend({ level: "user", scope: session.user });
    const state = readState();
    fill(navigation, pageLink("", "Boards"), seesAll && pageLink("fleet", "Fleet"));
    const page = state.page === "fleet" ? pages.fleet : pages.boards;
    if (!content.contains(page.element)) fill(content, page.element);
    if (Date.now() - namesLoaded > 1000 * NAMES_REFRESH || session.names.domains.length === 0) {
      session.names = await get("scopes", {}, signal);
      namesLoaded = Date.now();
    }
    return page.load(state, signal);
  }

  async function refresh() {
    clearTimeout(timer);
    loading.abort();
    // A hidden tab must not keep the fleet answering questions.
    if (document.hidden) return;
    const { signal } = (loading = new AbortController());
    let due = RETRY;
    try {
      due = await loadPage(signal);
      fill(banner);
    } catch (error) {
      if (signal.aborted) return;
      if (hasStatus(error, 401)) return location.reload();
      if (hasStatus(error, 403)) {
        fill(
          content,
          el(
            "div",
            { class: "card" },
            notice(
              "lock",
              "Your token does not show this",
              `${messageOf(error)} `,
              el("a", { href: "#" }, "Back to your boards"),
            ),
          ),
        );
        return;
      }
      complain(`${messageOf(error)} What is shown may be out of date; trying again.`);
    }
    if (!signal.aborted) timer = setTimeout(refresh, 1000 * due);
  }

  let place = "";
  addEventListener("hashchange", () => {
    const { page, level, scope } = readState();
    if (place !== (place = JSON.stringify([page, level, scope]))) scrollTo(0, 0);
    refresh();
  });
  document.addEventListener("visibilitychange", refresh);
  refresh();
}

async function start() {
  try {
    run(await openSession());
  } catch (error) {
    if (hasStatus(error, 401, 403)) return void showAlone(signInForm());
    showAlone(
      el(
        "div",
        { class: "card" },
        notice("warning", "The dashboard cannot start", `${messageOf(error)} Trying again.`),
      ),
    );
    setTimeout(start, 1000 * RETRY);
  }
}

start();
