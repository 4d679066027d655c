// The Red Carpet layout: the others across the table, the lot on the carpet, your hand in front.

import { cardBack, cardSlot, drawCard, drawCards } from "./cards.js";
import { el, words } from "./dom.js";
import { money } from "./money.js";
import { chips, endedRound, nameOf, ofSeat, plate, resultTag, seatBox, tag } from "./seats.js";

const named = (view, seat) => el("bdi", {}, nameOf(view, seat));

function caption(view, ended) {
  const { round, settings } = view;
  if (ended?.void) return `Match ${ended.number} was voided: ${ended.void.reason}`;
  if (!round) return `The table is ${view.status}`;
  if (round.phase === "betting") return `Stake ${money(settings.stake, view)} to play`;
  if (round.phase === "selecting") return "Choose the cards to show";
  if (!round.lot?.high_bid) return "No bid yet";
  return [named(view, round.lot.high_bidder), ` bids ${round.lot.high_bid}`];
}

function carpet(view, ended) {
  const { round, settings } = view;
  const fact = (name, value) => el("p", { class: "fact" }, el("span", {}, name), " ", value);
  return el(
    "div",
    { class: "carpet" },
    fact("Pot", round?.pot ? chips(round.pot, view, "") : el("b", {}, "–")),
    el(
      "div",
      { class: "board cards" },
      round?.lot?.cards.map(drawCard) ?? [cardSlot(), cardSlot()],
    ),
    fact(round?.hand ? `Hand ${round.hand}` : "Match", el("b", {}, `to ${settings.target_score}`)),
    el("p", { class: "caption" }, caption(view, ended)),
  );
}

/** One hand's showdown. `name(seat)` gives each row its label. */
export function showdown(hand, name) {
  const row = ({ seat, cards, combination, points }) =>
    el(
      "li",
      {},
      drawCards(cards),
      el("span", {}, name(seat), el("small", {}, `${words(combination)} +${points}`)),
    );
  return el("ul", { class: "showdown", "aria-label": `Hand ${hand.number}` }, hand.shown.map(row));
}

function heldBy(player) {
  const hidden = Array.from({ length: player.card_count - player.bought.length }, cardBack);
  return el("span", { class: "cards held" }, hidden, player.bought.map(drawCard));
}

function contestant(seat, view, result) {
  const { round, settings } = view;
  const player = ofSeat(round?.players, seat.seat);
  const bet = ofSeat(round?.bets, seat.seat);
  const score = player?.score ?? (result && ofSeat(view.last_round.scores, seat.seat)?.score);
  const choosing = round?.phase === "selecting" && player && !player.selected;
  return seatBox(
    seat,
    view,
    round?.turn === seat.seat || choosing,
    plate(seat, view),
    score != null && [
      el("progress", { max: settings.target_score, value: score, "aria-hidden": "true" }),
      el(
        "p",
        { class: "score" },
        el("span", {}, "Score ", el("b", {}, score)),
        player && el("span", {}, el("b", {}, player.points), " to bid"),
      ),
    ],
    player && seat.seat !== view.you?.seat && heldBy(player),
    el(
      "div",
      { class: "tags" },
      round?.dealer === seat.seat && tag("Dealer", "dealer"),
      !player && (bet ? tag("Staked") : result && resultTag(result, view)),
      round?.lot && player?.passed && tag("Passed"),
      player?.selected && tag("Ready"),
      player?.away && tag("Away"),
      seat.leaving && tag("Leaving"),
    ),
  );
}

function ownHand({ cards, selection }, drawOwnCard) {
  const chosen = (card) =>
    el("span", { class: selection?.includes(card) && "chosen" }, drawCard(card));
  const attributes = { class: "hand", role: "group", "aria-label": "Your cards" };
  return cards.length > 0 && el("div", attributes, cards.map(drawOwnCard ?? chosen));
}

export function redCarpet(view, { resultOf, drawOwnCard }) {
  const ended = endedRound(view);
  const lastHand = ended ? ended.hands.at(-1) : view.round?.last_hand;
  const own = view.you?.seat ?? 0;
  const seats = (list, label) =>
    el(
      "ul",
      { class: "seats", "aria-label": label },
      list.map((seat) => contestant(seat, view, resultOf(seat.seat))),
    );
  const clockwise = [
    ...view.seats.filter(({ seat }) => seat > own),
    ...view.seats.filter(({ seat }) => seat < own),
  ];
  return [
    seats(clockwise, "Seats"),
    carpet(view, ended),
    el(
      "div",
      { class: "own" },
      view.you && [ownHand(view.you, drawOwnCard), seats([ofSeat(view.seats, own)], "Your seat")],
    ),
    lastHand &&
      el(
        "div",
        { class: "last-hand" },
        el("p", {}, ended ? `Match ${ended.number}, last hand` : `Hand ${lastHand.number}`),
        showdown(lastHand, (seat) =>
          ended && !resultOf(seat) ? `Seat ${seat}` : named(view, seat),
        ),
      ),
  ];
}
