// Deals a round again from its seeds, and works out what each seat was due.

import { commitmentOf, draws } from "../shuffle.js";
import { replayRedCarpet } from "./red-carpet.js";
import { replayRedDog } from "./red-dog.js";
import { contains, ensure, Fault, failed, passed, skipped } from "./results.js";

/** @import { Check, Payout, Replayed, Result, RoundRecord, Statement } from "./types.js" */

/** @type {Record<string, typeof replayRedDog>} */
const GAMES = { red_dog: replayRedDog, red_carpet: replayRedCarpet };

/** @param {Statement} statement */
async function checkSeed({ commitment, server_seed, status }) {
  if (!commitment) return skipped("croupier");
  if (!server_seed && status === "voided") return skipped("seed_kept");
  const revealed = /^[0-9a-f]{64}$/.test(server_seed ?? "");
  const matches = revealed && (await commitmentOf(server_seed)) === commitment;
  return matches ? passed("seed_matches") : failed("seed_wrong");
}

/** @param {Statement} statement */
function stakesOf({ bets, events }) {
  const stakes = new Map(bets.map(({ seat, amount }) => [seat, amount]));
  for (const { seat, amount } of events.filter(({ type }) => type === "bet.raised")) {
    stakes.set(seat, stakes.get(seat) + amount);
  }
  return stakes;
}

/**
 * Checks the seats and seeds. With one too many, the house could try seeds until the cards suit it.
 * @param {Statement} statement
 */
function checkBets({ bets, client_seeds, settings }) {
  const inOrder = bets.every(({ seat }, place) => seat > (bets[place - 1]?.seat ?? 0));
  ensure(inOrder && bets.every(({ seat }) => seat <= settings.seats), "play_wrong");
  const wellFormed = client_seeds.every((seed) => /^[\w-]{1,64}$/.test(seed));
  ensure(wellFormed && client_seeds.length <= bets.length, "play_wrong");
}

/**
 * @param {Statement} statement
 * @param {Map<number, number>} stakes
 * @returns {Promise<Replayed>}
 */
async function replay(statement, stakes) {
  const { game, round, commitment, server_seed, client_seeds, status } = statement;
  checkBets(statement);
  ensure(Boolean(commitment) === (statement.settings.dealing !== "croupier"), "play_wrong");
  // Red Dog's cards are all face up, so its play can be followed without the seed.
  if (game === "red_carpet" && !server_seed) return { due: null, record: {} };
  /** @param {number} hand */
  const drawsOf = (hand) => draws(server_seed, round, hand, client_seeds);
  const replayGame = GAMES[game];
  ensure(replayGame, "play_wrong");
  const replayed = await replayGame(statement, stakes, server_seed ? drawsOf : null);
  // A round is settled when its play is over, and can be voided only before that.
  ensure(Boolean(replayed.due) === (status === "settled"), "play_wrong");
  return replayed;
}

/**
 * @param {Result[]} results
 * @param {Map<number, Payout>} due
 */
function wrongPayout(results, due) {
  const wrong = results.find((result) => !contains(result, due.get(result.seat)));
  if (!wrong) return null;
  const { seat, returned } = wrong;
  return failed("payout_wrong", { seat, returned, due: due.get(seat)?.returned ?? 0 });
}

/**
 * Holds both the statement and the record that the page shows to the rules.
 * @param {Statement} statement
 * @param {RoundRecord} record
 * @param {Result | undefined} own the player's result, if they had a stake
 * @returns {Promise<Check[]>}
 */
export async function checkPlay(statement, record, own) {
  const checks = [await checkSeed(statement)];
  if (checks[0]?.status === "failed") return checks;
  const stakes = stakesOf(statement);
  let replayed;
  try {
    replayed = await replay(statement, stakes);
  } catch (error) {
    // Any other error comes from an event that lacks what the rules look at.
    return [...checks, failed(error instanceof Fault ? error.message : "play_wrong")];
  }
  if (checks[0]?.status === "passed") {
    checks.push(statement.events.length ? passed("cards_match") : skipped("no_cards"));
  }

  const staked = [...stakes].map(([seat, amount]) => ({ seat, staked: amount }));
  const refunds = new Map(staked.map((s) => [s.seat, { outcome: "void", returned: s.staked }]));
  const wrong = wrongPayout([...statement.results, ...record.results], replayed.due ?? refunds);
  const right = own
    ? passed("payout_right", { staked: own.staked, returned: own.returned })
    : passed("payouts_right");
  checks.push(wrong ?? right);

  const ownStake = !own || own.staked === stakes.get(own.seat);
  const agrees = ownStake && contains(record, { ...replayed.record, results: staked });
  return agrees ? checks : [...checks, failed("record_differs")];
}
