// Holds the casino's statement to what this browser saw and sent during the round.

import { contains, failed, passed, skipped } from "./results.js";

/** @import { Check, Result, Statement, Step } from "./types.js" */

/**
 * @typedef {object} Seen
 * @property {string} [commitment]
 * @property {number} [decks]
 * @property {string[]} [cards]
 * @property {number} [seat]
 * @property {string} [seed] sent with the last bet that is known to have arrived
 * @property {string[]} [unanswered] sent with bets that may have arrived
 * @property {Record<string, {seat: number, amount?: number}>} [bets] by the seed sent with each
 */

/**
 * @param {Statement} statement
 * @param {Seen} seen
 * @param {{claims: Statement, shown: object} | null} signed the commitment, and the terms on show
 * @returns {Check[]}
 */
export function checkCommitment(statement, seen, signed) {
  const sameDecks = seen.decks === statement.settings.decks;
  if (seen.commitment && !(seen.commitment === statement.commitment && sameDecks)) {
    return [failed("commitment_changed")];
  }
  if (signed) {
    const { round, game, currency, rules_version, settings, commitment } = signed.claims;
    const terms = { round, game, currency, rules_version, settings, commitment };
    const kept = contains(statement, terms) && contains(signed.shown, statement.settings);
    return [kept ? passed("commitment_signed") : failed("commitment_changed")];
  }
  if (seen.commitment) return [passed("commitment_seen"), skipped("commitment_unsigned")];
  return [skipped(statement.commitment ? "commitment_unseen" : "commitment_unsigned")];
}

/**
 * The seed of this browser's that went into the shuffle, if one did.
 * @param {Seen} seen
 * @param {string[]} clientSeeds
 */
export const usedSeed = ({ seed, unanswered = [] }, clientSeeds) =>
  [...unanswered, seed].find((sent) => sent && clientSeeds.includes(sent));

/**
 * Whether the seed is where seat order puts it, given that other bets may have none. Otherwise the
 * house could choose among the seeds' orders.
 * @param {Statement} statement
 * @param {string} seed
 * @param {number} seat
 */
function isInPlace({ bets, client_seeds }, seed, seat) {
  const before = bets.filter((bet) => bet.seat < seat).length;
  const after = bets.filter((bet) => bet.seat > seat).length;
  const first = Math.max(0, client_seeds.length - 1 - after);
  return client_seeds.slice(first, before + 1).includes(seed);
}

/**
 * @param {Seen} seen
 * @param {Step[]} steps
 */
function wasWithdrawn({ seat, seed }, steps) {
  const own = steps.flatMap(({ events }) => events).filter(({ data }) => data.seat === seat);
  const placed = own.findIndex(({ data }) => data.client_seed === seed);
  return placed >= 0 && own.slice(placed).some(({ type }) => type === "bet.withdrawn");
}

/**
 * Checks that the bet which this browser sent was played, with its seat, amount and seed.
 * @param {Statement} statement
 * @param {Result | undefined} own the result in the player's receipt, if they got one
 * @param {Seen} seen
 * @param {Step[]} steps
 * @returns {Check[]}
 */
export function checkOwnBet(statement, own, seen, steps) {
  if (!statement.commitment || !statement.events.length) return [];
  const seed = usedSeed(seen, statement.client_seeds);
  if (!seed) {
    if (!seen.seed) return [skipped("own_seed_unknown")];
    const satOut = !own && wasWithdrawn(seen, steps);
    return [satOut ? skipped("own_seed_withdrawn") : failed("own_seed_missing")];
  }
  // A bet whose seed was used had a stake, so it has a receipt.
  const played = statement.bets.find(({ seat }) => seat === own?.seat);
  if (!played) return [failed("record_differs")];
  const { seat = played.seat, amount = played.amount } = seen.bets?.[seed] ?? {};
  if (seat !== played.seat || amount !== played.amount) return [failed("record_differs")];
  if (!isInPlace(statement, seed, seat)) return [failed("own_seed_missing")];
  return [passed("own_seed_used")];
}
