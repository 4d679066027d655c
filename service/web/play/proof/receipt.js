// Fetches a round's receipt, and saves it with what this browser kept from before the bet.

import { path } from "../../shared/api.js";
import { save } from "../../shared/download.js";
import { usedSeed } from "./seen.js";
import { openToken } from "./signatures.js";

/** @import { Subject } from "./types.js" */

export const RECEIPT = "redfelt-receipt+jwt";

/**
 * @param {Subject} subject
 * @returns {Promise<{jws: string, proof?: string}>}
 */
export const fetchReceipt = ({ api, table, number }) =>
  api.get(path`/v1/tables/${table}/rounds/${number}/receipt`);

/**
 * The file that `redfelt verify` takes.
 * @param {Subject} subject
 */
async function receiptFile(subject) {
  const { witness, number } = subject;
  const receipt = await fetchReceipt(subject);
  /** @type {import("./seen.js").Seen} */
  const seen = witness.of(number);
  // A bet that got no response may have replaced the last one that did.
  const used = (await openToken(receipt.jws, RECEIPT, null))?.claims.client_seeds ?? [];
  const client_seed = usedSeed(seen, used) ?? seen.seed;
  // Without its seed in the shuffle, as at a croupier's table, a bet may have been replaced.
  const sent = client_seed && used.includes(client_seed) ? seen.bets?.[client_seed] : undefined;
  const commitment = witness.signed(number)?.jws;
  const saved = { ...receipt, commitment, client_seed, seat: sent?.seat, bet: sent?.amount };
  return `${JSON.stringify(saved, null, 2)}\n`;
}

/** @param {Subject} subject */
export async function saveReceipt(subject) {
  const file = new Blob([await receiptFile(subject)], { type: "application/json" });
  save(file, `${subject.table}-${subject.number}.receipt.json`);
}
