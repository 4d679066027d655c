// "Check this round": the signatures, the commitment, the cards, the payout and the place in the log.

import { checkInclusion } from "./log.js";
import { checkPlay } from "./play.js";
import { fetchReceipt, RECEIPT } from "./receipt.js";
import { contains, failed, passed, skipped } from "./results.js";
import { checkCommitment, checkOwnBet } from "./seen.js";
import { hasEd25519, openToken } from "./signatures.js";

/** @import { Jwk } from "./signatures.js" */
/** @import { Check, RoundRecord, Statement, Step, Subject } from "./types.js" */

const COMMITMENT = "redfelt-commitment+jwt";
const PLAY = /^(cards|hand|lot|bid)\.|^bet\.(raised|stood)$/;

/**
 * Stands in for a receipt where there is none, and for the play that one of 1.0.0 lacks.
 * @param {RoundRecord} record
 * @param {Step[]} steps
 * @returns {Statement}
 */
function statementIn(record, steps) {
  const events = steps.flatMap((step) => step.events).filter(({ type }) => PLAY.test(type));
  return {
    ...record,
    round: record.id,
    bets: record.results.map(({ seat, bet }) => ({ seat, amount: bet })),
    events: events.map(({ type, data }) => ({ ...data, type })),
  };
}

/**
 * Flags a retired key's signature. An earlier date does not make it good: a thief can write any.
 * @param {Jwk | undefined} key
 * @param {string} signedFor the statement's own date
 */
function checkRetirement(key, signedFor) {
  const date = key?.retired_at;
  if (!date) return [];
  const isEarlier = Date.parse(signedFor) < Date.parse(date);
  return [
    isEarlier ? skipped("key_retired", { date }) : failed("signed_after_retirement", { date }),
  ];
}

/**
 * @param {Subject} subject
 * @param {Statement} statement
 * @param {Jwk[] | null} keys
 */
async function checkSavedCommitment({ witness, number }, statement, keys) {
  const saved = witness.signed(number);
  if (!saved) return checkCommitment(statement, witness.of(number), null);
  const signed = await openToken(saved.jws, COMMITMENT, keys);
  if (!signed) return [failed("commitment_forged")];
  const { claims, key } = signed;
  const checks = checkCommitment(statement, witness.of(number), { claims, shown: saved.settings });
  return [...checks, ...checkRetirement(key, claims.opened_at)];
}

/**
 * @param {Statement} statement
 * @param {RoundRecord} record
 * @param {string[]} seenCards
 */
function checkRecord(statement, record, seenCards) {
  const { round, game, currency, status, settings, commitment, server_seed } = statement;
  const seeds = { commitment, server_seed, client_seeds: statement.client_seeds };
  const sameRound = contains(record, { id: round, game, currency, status, settings, ...seeds });
  const sameCards = seenCards.every((card, place) => card === record.cards?.[place]);
  return sameRound && sameCards ? [] : [failed("record_differs")];
}

/**
 * @param {Subject & {record: RoundRecord, steps: Step[]}} subject
 * @returns {Promise<Check[]>}
 */
async function checksOf(subject) {
  const { api, witness, table, number, record, steps } = subject;
  if (!crypto.subtle) return [skipped("no_https")];
  const [response, published] = await Promise.all([
    fetchReceipt(subject).catch((problem) => {
      if (problem.code !== "forbidden") throw problem;
    }),
    api.get("/.well-known/jwks.json"),
  ]);
  /** @type {Jwk[] | null} */
  const keys = (await hasEd25519()) ? published.keys : null;
  const id = `${table}/${number}`;
  const receipt = response && (await openToken(response.jws, RECEIPT, keys));
  const own = receipt?.claims.results?.[0];
  const isOwn = receipt?.claims.round === id && own?.player === witness.player;
  if (response && !isOwn) return [failed("receipt_forged")];

  /** @type {Statement} */
  const statement = { ...statementIn(record, steps), round: id, ...receipt?.claims };
  const seen = witness.of(number);
  const checks = [];
  if (!receipt) checks.push(skipped("no_receipt"));
  else if (receipt.key?.retired_at) {
    checks.push(...checkRetirement(receipt.key, receipt.claims.ended_at));
  } else if (keys) checks.push(passed("receipt_signed"));
  checks.push(
    ...(await checkSavedCommitment(subject, statement, keys)),
    ...checkOwnBet(statement, own, seen, steps),
    ...(await checkPlay(statement, record, own)),
    ...checkRecord(statement, record, seen.cards ?? []),
  );
  if (receipt && keys)
    checks.push(...(await checkInclusion(receipt.claims, response?.proof, keys)));
  return [...checks, skipped(keys ? "keys_from_casino" : "no_ed25519")];
}

/**
 * Runs every check. The verdict is at best "partial": the keys and this code are the casino's own.
 * @param {Parameters<typeof checksOf>[0]} subject
 * @returns {Promise<{verdict: "failed" | "partial" | "incomplete", checks: Check[]}>}
 */
export async function checkRound(subject) {
  const found = await checksOf(subject);
  const checks = [...new Map(found.map((check) => [check.code, check])).values()];
  if (checks.some(({ status }) => status === "failed")) return { verdict: "failed", checks };
  const dealtAgain = checks.some(({ code }) => code === "cards_match");
  return { verdict: dealtAgain ? "partial" : "incomplete", checks };
}
