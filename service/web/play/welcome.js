// For someone without a session. Under `redfelt up --demo` it offers chips and a seat.

import { Api, path } from "../shared/api.js";
import { drawCards } from "../shared/cards.js";
import { el } from "../shared/dom.js";
import { alertLine, button, header, oneAtATime } from "./parts.js";
import { noticeOf, rulesButton } from "./rules.js";

const POSTERS = {
  red_dog: [["4h", "9c", "Qs"], "Two cards are dealt. Will the third fall between them?"],
  red_carpet: [["Ah", "Ad", "7h", "7d"], "Bid for cards at auction, then show your best four."],
};

export function poster(game, ...children) {
  const [cards, line] = POSTERS[game.id] ?? [[], ""];
  return el(
    "section",
    { class: `poster ${game.id}` },
    el("div", { class: "fan", "aria-hidden": "true" }, drawCards(cards)),
    el("div", { class: "heading" }, el("h2", {}, game.title), rulesButton(game)),
    el("p", {}, line),
    children,
    noticeOf(game),
  );
}

async function visit(game) {
  const { token, table, buy_in } = await new Api().post("/demo/visitors", { game: game.id });
  try {
    await new Api(token).post(path`/v1/tables/${table}/buy-ins`, { amount: buy_in });
  } finally {
    // Had the last seat just gone, the visitor still has the chips, and can wait for another.
    location.hash = new URLSearchParams({ token, table });
  }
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
    button(`Play ${game.title}`, () => run(() => visit(game)), { class: "primary" });
  posters.append(...games.map((game) => poster(game, play(game))));
  alert.append(notice ?? "");
  const invitation = demo
    ? "Play money, bots for company, and a shuffle that you can check yourself."
    : "To play, follow the link from your casino. It signs you in.";
  return [
    header(),
    el(
      "div",
      { class: "page" },
      el("h1", { tabindex: -1 }, "Take a seat"),
      el("p", { class: "quiet" }, invitation),
      alert,
      posters,
    ),
  ];
}
