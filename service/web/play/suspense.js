// The server turns Red Dog's third card and pays in one step. The page shows them as two.

import { ofSeat } from "../shared/seats.js";

/** @import {View} from "./types.js" */

const TURN_MS = 1100;
const DEAL_MS = 700;

/**
 * The table with the third card face down and nobody paid yet, and how long to show it.
 * Null unless `next` ends, with a third card, the round that `shown` shows.
 * @param {View} shown
 * @param {View} next
 * @returns {{view: View, ms: number} | null}
 */
export function beforeTheTurn(shown, next) {
  const { round, you } = shown;
  const ended = next.last_round;
  if (!round || ended?.number !== round.number || ended.void || ended.cards?.length !== 3) {
    return null;
  }
  const seats = shown.seats.map((seat) => {
    const after = ofSeat(next.seats, seat.seat);
    const result = ofSeat(ended.results, seat.seat);
    return after && result && next.wallet !== "operator"
      ? { ...seat, stack: Math.max(0, after.stack - result.returned) }
      : seat;
  });
  const bets = ended.results.map((/** @type {any} */ { seat, bet, raised }) => ({
    seat,
    amount: bet,
    raised,
    answered: Boolean(round.spread),
  }));
  const view = {
    ...shown,
    seats,
    round: { ...round, phase: "turning", deadline: null, bets, cards: ended.cards.slice(0, 2) },
    you: you && { ...you, stack: ofSeat(seats, you.seat).stack, actions: [] },
  };
  return { view, ms: TURN_MS + (round.cards?.length === 2 ? 0 : DEAL_MS) };
}
