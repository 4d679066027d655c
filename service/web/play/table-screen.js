// Lays out the screen of one table: the header and its figures, the felt, the controls, the menu.

import { path } from "../shared/api.js";
import { el, show } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { cashier, warnBeforeFollowing } from "./cashier.js";
import { controls } from "./controls.js";
import { disputesButton } from "./disputes.js";
import { rememberMoney } from "./ended.js";
import { felt } from "./felt.js";
import { historyPanel } from "./history.js";
import { tellParent } from "./host.js";
import { icon } from "./icons.js";
import { operatorLink } from "./launch.js";
import { meters } from "./meters.js";
import { moveChips } from "./motion.js";
import { brand, iconButton, lobbyLink, openDialog } from "./parts.js";
import { limitsButton } from "./protection.js";
import { realityCheck } from "./reality-check.js";
import { Room } from "./room.js";
import { reportRounds } from "./round-messages.js";
import { noticeOf, openRules } from "./rules.js";
import { openScoreSheet, paceShowdowns } from "./showdowns.js";
import { site } from "./site.js";
import { playSounds, soundSwitch } from "./sound.js";
import { tableTalk } from "./talk.js";

/** @import {Launch, Room as AnyRoom, Session} from "./types.js" */

/**
 * After a launch, the way back is the operator's, and only the operator's own brand is shown.
 * @param {Launch} launch
 */
function launchedLogo({ returnUrl: href }) {
  const attributes = { class: "icon", href, target: "_top", "aria-label": t("page.lobby") };
  const isBranded = site.logo || site.name !== "Redfelt";
  return [
    href && el("a", attributes, icon("back")),
    isBranded && el("p", { class: "logo" }, brand()),
  ];
}

/**
 * A lost connection, and a pause or close that waits for the round's end.
 * @param {AnyRoom} room
 */
function banners(room) {
  const connection = el("p", { class: "banner connection", role: "status" });
  const pending = el("p", { class: "banner pending", role: "status" });
  /** @param {Element} banner @param {string} text */
  const say = (banner, text) => banner.textContent === text || show(banner, text || null);
  room.watch((view) => {
    const isCalm = ["connecting", "live"].includes(room.connection);
    connection.dataset.status = room.connection;
    say(connection, isCalm ? "" : t(`connection.${room.connection}`));
    say(pending, view.pending ? t(`pending.${view.pending.status}`) : "");
  });
  return [connection, pending];
}

/**
 * Where there is no room beside the felt, the panels move into a dialog for as long as it is open.
 * @param {HTMLElement} aside
 */
function openMenu(aside) {
  const panels = [...aside.children];
  const dialog = openDialog(t("menu.title"), el("div", { class: "panels" }, panels));
  dialog.addEventListener("close", () => show(aside, panels));
}

/**
 * Dialogs open below the header, whose figures take a second line where they are long.
 * @param {HTMLElement} header
 * @param {AbortSignal} signal
 */
function keepInView(header, signal) {
  const { style } = document.body;
  const observer = new ResizeObserver(() => {
    style.setProperty("--header-height", `${header.offsetHeight}px`);
  });
  observer.observe(header);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    style.removeProperty("--header-height");
  });
}

/**
 * @param {Session} session
 * @param {string} id
 */
export async function tableScreen(session, id) {
  const { api, launch } = session;
  const view = await api.table(id);
  const [game, begun] = await Promise.all([
    api.get(path`/v1/games/${view.game}`),
    api.get("/v1/me/session"),
  ]);
  if (session.signal.aborted) return null;
  /** @type {any} */
  const room = new Room(session, view);
  room.figures.session.value ??= begun;
  room.connect();
  tellParent("ready", { table: id, game: view.game });
  const name = view.name ?? id;
  document.title = `${game.title} · ${name} · ${site.name}`;

  const talk = tableTalk(room);
  const aside = el(
    "aside",
    { class: "panels" },
    el(
      "section",
      { class: "panel cashier", "aria-label": t("menu.account") },
      cashier(room),
      el(
        "div",
        { class: "choices" },
        limitsButton(room),
        disputesButton(room),
        operatorLink(launch?.cashierUrl, t("launch.cashier")),
      ),
      soundSwitch(),
    ),
    historyPanel(room),
    talk.panel,
    noticeOf(game),
  );
  const header = el(
    "header",
    {},
    launch ? launchedLogo(launch) : lobbyLink(),
    el("h1", { tabindex: -1 }, game.title, " ", el("small", {}, el("bdi", {}, name))),
    meters(room),
    view.game === "red_carpet" && iconButton("sheet", t("sheet.title"), () => openScoreSheet(room)),
    iconButton("rules", t("rules.title", game), () => openRules(api, game, room)),
    iconButton("menu", t("menu.title"), () => openMenu(aside)),
  );
  keepInView(header, session.signal);
  const play = el("div", { class: "play" }, banners(room), felt(room), controls(room), talk.voice);
  for (const link of [header, aside].flatMap((part) => [...part.querySelectorAll("a")])) {
    warnBeforeFollowing(room, link);
  }
  for (const start of [
    reportRounds,
    rememberMoney,
    paceShowdowns,
    realityCheck,
    moveChips,
    playSounds,
  ]) {
    start(room);
  }
  return el("div", { class: `room ${view.game}` }, header, play, aside);
}
