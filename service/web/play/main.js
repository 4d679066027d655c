// Chooses the screen from the address: the welcome, the lobby, `#table=ID`, or a launch.

import { Api } from "../shared/api.js";
import { el, show } from "../shared/dom.js";
import { t, useLanguage } from "../shared/i18n.js";
import { sessionEnded } from "./ended.js";
import { mayTakeFocus, tellParent } from "./host.js";
import { amendLaunch, knownLocale, launchNotice, readLaunch } from "./launch.js";
import { lobby } from "./lobby.js";
import { button, closeDialogs, header } from "./parts.js";
import { explain } from "./refusals.js";
import { loadSite, site } from "./site.js";
import { shelf } from "./storage.js";
import { tableScreen } from "./table-screen.js";
import { guest, welcome } from "./welcome.js";

const main = document.querySelector("main");
const tab = shelf("sessionStorage");
let leaving = new AbortController();
let notice = null;

/** An operator hands a player over as `#token=…`, which must not stay in the address bar. */
function readAddress() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (fragment.has("token")) {
    forgetSession();
    tab.set("token", fragment.get("token").replace(/[^!-~]/g, ""));
    fragment.delete("token");
    history.replaceState(null, "", fragment.size ? `#${fragment}` : location.pathname);
  }
  return fragment.get("table");
}

function forgetSession() {
  for (const name of ["token", "ended", "lastSeen"]) tab.set(name, null);
}

function toWelcome(reason = null) {
  forgetSession();
  notice = reason;
  history.replaceState(null, "", location.pathname);
  route();
}

async function screen(table, signal) {
  if (tab.get("ended")) {
    return [header(), sessionEnded(tab.get("lastSeen"), button(t("ended.front"), toWelcome))];
  }
  // A demo's guest has no casino to sign them in again, so their token outlasts the tab.
  const token = tab.get("token") ?? (table && guest.token());
  if (!token) return welcome(notice);
  notice = null;
  const isGuest = token === guest.token();
  function ended() {
    if (signal.aborted) return;
    if (isGuest) guest.forget();
    tab.set("ended", true);
    route();
  }
  async function signOut() {
    // A retry whose first attempt arrived is answered 401, which is success too.
    await new Api(token).delete("/v1/me/session", { retryForMs: 5000 }).catch((problem) => {
      if (problem.status !== 401) throw problem;
    });
    if (isGuest) guest.forget();
    toWelcome();
  }
  const api = new Api(token, { onUnauthorized: ended });
  const me = await api.get("/v1/me");
  if (me.role !== "player") return toWelcome(t("welcome.staff_key"));
  const remember = (seen) => tab.set("lastSeen", seen);
  const session = { api, player: me.id, signal, isGuest, signOut, remember };
  return table ? tableScreen(session, table) : lobby(session);
}

async function launched(launch, signal) {
  if (!launch.token) {
    tellParent("session_ended");
    return sessionEnded(launch.lastSeen, null, launch);
  }
  function ended() {
    if (signal.aborted) return;
    amendLaunch({ token: null });
    route();
  }
  const api = new Api(launch.token, { onUnauthorized: ended });
  const remember = (lastSeen) => amendLaunch({ lastSeen });
  try {
    const me = await api.get("/v1/me");
    const session = { api, player: me.id, signal, launch, remember };
    return await tableScreen(session, launch.table ?? me.table);
  } catch (problem) {
    if (!signal.aborted) tellParent("error", { code: problem.code });
    const again = button(t("page.again"), route);
    return launchNotice(launch, t("launch.failed"), explain(problem), again);
  }
}

const failure = (problem) => [
  header(),
  el(
    "section",
    { class: "page" },
    el("h1", { tabindex: -1 }, t("page.failed")),
    el("p", { role: "alert" }, explain(problem)),
    el("p", {}, button(t("page.again"), route), " ", el("a", { href: "#" }, t("page.lobby"))),
  ),
];

async function open(signal) {
  const launch = readLaunch();
  const table = !launch && readAddress();
  const tags = [launch?.language, launch?.locale, ...navigator.languages.map(knownLocale)].filter(
    Boolean,
  );
  const language = await useLanguage(tags, launch?.locale);
  document.documentElement.lang = language;
  if (signal.aborted) return null;
  show(main, el("p", { class: "page quiet", role: "status" }, t("connection.connecting")));
  await loadSite();
  document.title = site.name;
  return launch ? launched(launch, signal) : screen(table, signal);
}

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  closeDialogs();
  show(main);
  const content = await open(signal).catch(failure);
  if (signal.aborted) return;
  show(main, content);
  if (mayTakeFocus() && !document.querySelector("dialog")) main.querySelector("h1").focus();
}

// An Enter that is held down presses once. It would go on to confirm whatever it has just opened.
addEventListener("keydown", (event) => {
  const isHeld = event.repeat && event.key === "Enter";
  if (isHeld && !event.target.matches("textarea")) event.preventDefault();
});
addEventListener("hashchange", route);
route();
