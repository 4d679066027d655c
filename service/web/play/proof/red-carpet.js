// A match of Red Carpet by docs/rules/red-carpet.md: its hands, its winner and the rake.

import { pack } from "../shuffle.js";
import { Hand } from "./red-carpet-hand.js";
import { ensure } from "./results.js";
import { SHORT_RANKS } from "./scoring.js";

/** @import { Draws, Payout, PlayEvent, Replayed, Statement } from "./types.js" */

// They say whose turn it is and who is away. The moves tell the same.
const PROMPTS = ["phase.started", "turn.started", "hand.scheduled", "seat.away", "seat.resumed"];

/** The events ran out before the match was won, as they do at a void. */
class Unfinished extends Error {}

/**
 * The seat that has won with these totals, if one has.
 * @param {Map<number, number>} totals
 * @param {number} target
 */
function winnerOf(totals, target) {
  const best = Math.max(...totals.values());
  const leaders = [...totals.keys()].filter((seat) => totals.get(seat) === best);
  return best >= target && leaders.length === 1 ? leaders[0] : undefined;
}

/**
 * Yields each hand that reached its showdown, for as long as the caller asks.
 * @param {Statement["settings"]} settings
 * @param {number[]} seats
 * @param {PlayEvent[]} moves which it uses up, from the end
 * @param {(hand: number) => Draws} drawsOf
 */
async function* handsOf(settings, seats, moves, drawsOf) {
  /** @param {string[]} types */
  function next(...types) {
    const event = moves.pop();
    if (!event) throw new Unfinished();
    ensure(types.includes(event.type), "play_wrong");
    return event;
  }

  try {
    let first = seats.indexOf(settings.first_dealer);
    if (first < 0) first = Number(await drawsOf(0).below(seats.length));
    for (let number = 1; ; number++) {
      const place = (first + number - 1) % seats.length;
      const { dealer } = next("hand.started");
      ensure(dealer === seats[place], number === 1 ? "cards_wrong" : "play_wrong");
      const order = [...seats.slice(place), ...seats.slice(0, place)];
      const deck = await drawsOf(number).shuffle(pack(SHORT_RANKS));
      yield { number, dealer, shown: new Hand(settings, order, deck, next).play() };
    }
  } catch (error) {
    if (!(error instanceof Unfinished)) throw error;
  }
}

/**
 * @param {Statement} statement
 * @param {Map<number, number>} stakes by seat
 * @param {((hand: number) => Draws) | null} drawsOf
 * @returns {Promise<Replayed>}
 */
export async function replayRedCarpet({ settings, events }, stakes, drawsOf) {
  const moves = events.filter(({ type }) => !PROMPTS.includes(type)).reverse();
  if (!moves.length) return { due: null, record: { hands: [] } };
  const seats = [...stakes.keys()];
  const equalStakes = seats.every((seat) => stakes.get(seat) === settings.stake);
  ensure(drawsOf && seats.length >= 2 && equalStakes, "play_wrong");

  const totals = new Map(seats.map((seat) => [seat, 0]));
  const hands = [];
  let winner;
  for await (const hand of handsOf(settings, seats, moves, drawsOf)) {
    hands.push(hand);
    for (const { seat, points } of hand.shown) totals.set(seat, (totals.get(seat) ?? 0) + points);
    winner = winnerOf(totals, settings.target_score);
    if (winner) break;
  }
  ensure(!moves.length, "play_wrong");
  const scores = [...totals].map(([seat, score]) => ({ seat, score }));
  if (!winner) return { due: null, record: { hands, scores } };

  const pot = settings.stake * seats.length;
  const rake = Number((BigInt(pot) * BigInt(settings.rake_bps)) / 10_000n);
  /** @type {Map<number, Payout>} */
  const due = new Map(seats.map((seat) => [seat, { outcome: "loss", returned: 0 }]));
  due.set(winner, { outcome: "win", returned: pot - rake });
  return { due, record: { hands, scores, pot, rake } };
}
