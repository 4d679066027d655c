// How round records are listed.

import { cardNames } from "../../shared/cards.js";
import { el } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { playerLink, roundLink } from "../links.js";
import { badge, gain, joined, time } from "../parts.js";

const SIGNS = { c: "♣", d: "♦", h: "♥", s: "♠" };

/** Cards in a line of text, where pictures would be too small to read. */
export function cardText(cards) {
  const one = ([rank, suit]) =>
    el("span", { class: `suit-${suit}` }, rank.replace("T", "10") + SIGNS[suit]);
  const attributes = { class: "card-text", role: "img", "aria-label": cardNames(cards) };
  return el("span", attributes, joined(cards.map(one), " "));
}

function play({ cards, hands }) {
  if (hands) return `${hands.length} ${hands.length === 1 ? "hand" : "hands"}`;
  return cards.length ? cardText(cards) : "–";
}

/** With a `player`, the amounts are theirs. Without, they are those of all the players. */
export function roundColumns(desk, player) {
  const results = (round) => round.results.filter((each) => !player || each.player === player);
  const sum = (round, name) => results(round).reduce((total, each) => total + each[name], 0);
  const unit = (round) => desk.unit(round.currency);
  return [
    ["Round", (round) => roundLink(round.table, round.number)],
    ["Ended", (round) => time(round.ended_at)],
    ["Play", play],
    player
      ? ["Outcome", (round) => badge(results(round)[0].outcome)]
      : ["Status", (round) => badge(round.status)],
    !player && ["Players", (round) => joined(round.results.map((each) => playerLink(each.player)))],
    ["Staked", (round) => money(sum(round, "staked"), unit(round)), "number"],
    [
      player ? "Net" : "Players' net",
      (round) => gain(sum(round, "returned") - sum(round, "staked"), unit(round)),
      "number",
    ],
  ].filter(Boolean);
}
