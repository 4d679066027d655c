// The Red Dog layout: three cards, the odds printed on the felt, and a betting spot for each seat.

import { cardSlot, drawCard } from "./cards.js";
import { classes, el, words } from "./dom.js";
import { chips, endedRound, ofSeat, plate, resultTag, seatBox, tag } from "./seats.js";

function caption({ round, status }, ended) {
  if (ended?.void) return `Round ${ended.number} was voided: ${ended.void.reason}`;
  if (!round) return `The table is ${status}`;
  if (round.phase === "betting") {
    return ended ? `Round ${ended.number} is over. Place your bets` : "Place your bets";
  }
  if (round.spread) return `Spread ${round.spread} pays ${round.pays} to 1`;
  return "Waiting for the croupier";
}

const odds = ({ settings }) =>
  el(
    "ul",
    { class: "odds", "aria-label": "Pay table" },
    Object.entries(settings.pay_table).map(([name, pays]) =>
      el("li", {}, el("span", {}, words(name).replace(" plus", "+")), el("b", {}, `${pays} to 1`)),
    ),
  );

function spot(seat, view, result) {
  const bet = ofSeat(view.round?.bets, seat.seat);
  const raising = view.round?.phase === "raising";
  return seatBox(
    seat,
    view,
    raising && bet && !bet.answered,
    el(
      "div",
      { class: "spot" },
      bet && chips(bet.amount + bet.raised, view, "Staked"),
      !bet && result && resultTag(result, view),
    ),
    plate(seat, view),
    el(
      "div",
      { class: "tags" },
      bet?.answered && tag(bet.raised ? "Raised" : "Stands"),
      seat.leaving && tag("Leaving"),
    ),
  );
}

export function redDog(view, { resultOf }) {
  const ended = endedRound(view);
  const cards = (ended ?? view.round)?.cards ?? [];
  // The third card is laid between the first two, which is where it has to fall.
  const laid = [0, 2, 1].map((index) => (cards[index] ? drawCard(cards[index]) : cardSlot()));
  const free = view.settings.seats - view.seats.length;
  return [
    el("p", { class: "brand", "aria-hidden": "true" }, "Red Dog"),
    el("div", { class: classes("board cards", ended && "ended") }, laid),
    el("p", { class: "caption" }, caption(view, ended)),
    odds(view),
    el(
      "ul",
      { class: "seats", "aria-label": "Seats" },
      view.seats.map((seat) => spot(seat, view, resultOf(seat.seat))),
      free > 0 && el("li", { class: "seat free" }, el("div", { class: "spot" }, `${free} free`)),
    ),
  ];
}
