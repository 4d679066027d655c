// Red Dog by docs/rules/red-dog.md: the cards that the seeds give, and what they pay.

import { pack } from "../shuffle.js";
import { ensure } from "./results.js";

/** @import { Draws, Payout, Replayed, Statement } from "./types.js" */

const RANKS = "23456789TJQKA";

/**
 * The outcome and the odds, or null while a card is still due.
 * @param {string[]} cards
 * @param {Record<string, number>} pays
 */
function resultOf(cards, pays) {
  const [first, second, third] = cards.map((card) => RANKS.indexOf(card.charAt(0)));
  if (first === undefined || second === undefined) return null;
  const low = Math.min(first, second);
  const high = Math.max(first, second);
  const spread = high - low - 1;
  if (spread === 0) return { outcome: "push", odds: 0 };
  if (third === undefined) return null;
  if (low === high) {
    if (third !== low) return { outcome: "push", odds: 0 };
    return { outcome: "win", odds: Number(pays.three_of_a_kind) };
  }
  if (third <= low || third >= high) return { outcome: "loss", odds: -1 };
  return { outcome: "win", odds: Number(pays[spread < 4 ? `spread_${spread}` : "spread_4_plus"]) };
}

/**
 * @param {Statement} statement
 * @param {string[]} cards
 */
function checkRaises({ bets, events }, cards) {
  const [first = 0, second = 0] = cards.map((card) => RANKS.indexOf(card.charAt(0)));
  const hasSpread = cards.length >= 2 && Math.abs(first - second) > 1;
  const mayAdd = new Map(bets.map(({ seat, amount }) => [seat, amount]));
  for (const { seat, amount } of events.filter(({ type }) => type === "bet.raised")) {
    ensure(hasSpread && amount >= 1 && amount <= (mayAdd.get(seat) ?? 0), "play_wrong");
    mayAdd.delete(seat);
  }
}

/**
 * @param {Statement} statement
 * @param {Map<number, number>} stakes by seat, with raises
 * @param {((hand: number) => Draws) | null} drawsOf null at a croupier's table, or if the seed was kept
 * @returns {Promise<Replayed>}
 */
export async function replayRedDog(statement, stakes, drawsOf) {
  const { settings, events } = statement;
  /** @type {string[]} */
  const cards = events.filter(({ type }) => type === "cards.dealt").flatMap((event) => event.cards);
  const shoe = pack(RANKS, settings.decks);
  const top = await drawsOf?.(1).shuffle(shoe, 3);
  for (const [place, card] of cards.entries()) {
    ensure(top ? card === top[place] : shoe.includes(card), "cards_wrong");
    ensure(!resultOf(cards.slice(0, place), settings.pay_table), "play_wrong");
  }
  checkRaises(statement, cards);
  const result = resultOf(cards, settings.pay_table);
  if (!result) return { due: null, record: { cards } };
  /** @type {Map<number, Payout>} */
  const due = new Map();
  for (const [seat, staked] of stakes) {
    due.set(seat, { outcome: result.outcome, returned: staked + staked * result.odds });
  }
  return { due, record: { cards } };
}
