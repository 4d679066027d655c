// What only staff see of a replay, in words: refusals, offers and the wallet's answers.

import { el, words } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { seatName, sentence } from "../../shared/narration.js";
import { code, joined } from "../parts.js";
import { cardText } from "../views/round-list.js";
import { duration, wall } from "../zones.js";

/** What a refused request asked for, such as "raise 1.00 EUR". */
export function attempt({ type, amount, points, cards }, unit) {
  const parts = [
    type.replace("_", " "),
    amount && money(amount, unit),
    points,
    cards && cardText(cards),
  ];
  return joined(
    parts.filter((part) => part != null),
    " ",
  );
}

/** How a moment stood to a deadline. A request at the very deadline is late. */
export function margin(at, deadline) {
  const ms = Date.parse(at) - Date.parse(deadline);
  return `${duration(Math.abs(ms))} ${ms < 0 ? "before" : "after"} the deadline of ${wall(deadline).exact}`;
}

/** What came of a call to the operator's wallet. */
export function walletAnswer({ result, detail, code: reason, duration_ms: ms }) {
  const after = ms == null ? "" : ` after ${duration(ms)}`;
  if (result === "accepted") return `The wallet accepted it${after}.`;
  if (result === "refused") return `The wallet refused it${after}: ${detail} (${reason}).`;
  return `The outcome was unknown${after}. ${detail}`;
}

export function sentences({ update, refusal, names }, unit) {
  const telling = { unit, names, staff: true, time: (at) => wall(at).exact, cards: cardText };
  if (update) return update.events.map((event) => sentence(event, telling));
  const who = refusal.seat ? seatName(refusal.seat, telling, refusal.player) : refusal.player;
  const asked = attempt(refusal.action, unit);
  return el(
    "span",
    { class: "sentence" },
    "Refused: ",
    who,
    " asks to ",
    asked,
    " ",
    code(refusal.code),
  );
}

/** The choices that a seat's view offered. */
export function offers({ you, ...unit }) {
  const range = ({ type, min, max }) => {
    const [least, most] = [min, max].map((each) => (type === "bid" ? each : money(each, unit)));
    return min === max ? ` ${least}` : ` ${least} to ${most}`;
  };
  const offer = (action) => words(action.type) + (action.min == null ? "" : range(action));
  return you?.actions.map(offer).join(" · ") || "Nothing";
}

/** The view, with the seat's number before any nickname that two seats share. */
export function withSeatNumbers(view) {
  const isShared = ({ name }) => view.seats.filter((each) => each.name === name).length > 1;
  const told = (seat) => (isShared(seat) ? { ...seat, name: `${seat.seat}: ${seat.name}` } : seat);
  return { ...view, seats: view.seats.map(told) };
}
