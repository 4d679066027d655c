// For someone without a session. Under `redfelt up --demo` it offers chips and a seat.

import { Api, path } from "../shared/api.js";
import { drawCards } from "../shared/cards.js";
import { el } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { alertLine, button, header, oneAtATime } from "./parts.js";
import { noticeOf, openRules } from "./rules.js";
import { shelf } from "./storage.js";

const POSTERS = { red_dog: ["4h", "9c", "Qs"], red_carpet: ["Ah", "Ad", "7h", "7d"] };
const browser = shelf("localStorage");

/** The demo's guest in this browser, who carries on in any tab. */
export const guest = {
  token: () => browser.get("guest"),
  forget: () => browser.set("guest", null),
};

export function poster(game, ...children) {
  const label = { "aria-label": t("rules.title", game) };
  const rules = button(t("rules.button"), () => openRules(new Api(), game), label);
  return el(
    "section",
    { class: `poster ${game.id}` },
    el("div", { class: "fan", "aria-hidden": "true" }, drawCards(POSTERS[game.id] ?? [])),
    el("div", { class: "heading" }, el("h2", {}, game.title), rules),
    game.id in POSTERS && el("p", {}, t(`poster.${game.id}`)),
    children,
    noticeOf(game),
  );
}

async function visit(game) {
  const visitor = { game: game.id, token: guest.token() ?? undefined };
  const { token, table, buy_in, seated } = await new Api().post("/demo/visitors", visitor);
  browser.set("guest", token);
  const goToTable = () => (location.hash = new URLSearchParams({ token, table }));
  try {
    if (!seated) await new Api(token).post(path`/v1/tables/${table}/buy-ins`, { amount: buy_in });
  } catch (problem) {
    // Had the last seat just gone, the visitor still has the chips, and can wait for another.
    // An overloaded server would not even let them watch.
    if (problem.code !== "overloaded") goToTable();
    throw problem;
  }
  goToTable();
}

export async function welcome(notice) {
  const api = new Api();
  const [games, demo] = await Promise.all([
    api.all("/v1/games"),
    api.get("/demo").catch(() => null),
  ]);
  const [alert, posters] = [alertLine(), el("div", { class: "posters" })];
  const run = oneAtATime(posters, alert);
  const play = (game) =>
    demo?.games.includes(game.id) &&
    button(t("welcome.play", game), () => run(() => visit(game)), { class: "primary" });
  posters.append(...games.map((game) => poster(game, play(game))));
  alert.append(notice ?? "");
  const invitation = demo ? (guest.token() ? "welcome.back" : "welcome.demo") : "welcome.link";
  return [
    header(),
    el(
      "div",
      { class: "page" },
      el("h1", { tabindex: -1 }, t("welcome.title")),
      el("p", { class: "quiet" }, t(invitation)),
      alert,
      posters,
    ),
  ];
}
