// Finds all of one player's adjustments and awards on a round.

import { path } from "../shared/api.js";

/** @import { Client } from "./client.js" */
/** @import { Round } from "./types.js" */

/**
 * @typedef {object} LedgerEntry
 * @property {string} type
 * @property {string | null} table
 * @property {number | null} round
 * @property {string} from
 * @property {number} amount
 * @property {string} [dispute]
 */

const MAX_LISTED = 100; // in a round's record, which drops the oldest

/**
 * Each `amount` is what the player gained.
 * @param {Client} api
 * @param {Round} round
 * @param {string} player
 * @returns {Promise<{amount: number, dispute?: string | null}[]>}
 */
export async function adjustmentsOn(api, round, player) {
  const listed = round.adjustments ?? [];
  if (listed.length < MAX_LISTED) return listed.filter((each) => each.player === player);
  /** @type {LedgerEntry[]} */
  const ledger = await api.all(path`/v1/players/${player}/ledger`, { limit: 500 });
  return ledger
    .filter((each) => each.type === "wallet.adjusted")
    .filter((each) => each.table === round.table && each.round === round.number)
    .map(({ from, amount, dispute }) => ({ amount: from === "house" ? amount : -amount, dispute }));
}
