// What a disputing player has already staked, been paid and been awarded on the round.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { money, signed } from "../../shared/money.js";
import { link } from "../links.js";
import { facts, time } from "../parts.js";
import { adjustmentsOn } from "../round-adjustments.js";
import { disputeBadge, disputesOf } from "./disputes.js";

/** @import { Client } from "../client.js" */
/** @import { Round, Unit } from "../types.js" */

/**
 * @typedef {object} Dispute
 * @property {string} id
 * @property {string} status
 * @property {string} player
 * @property {string} table
 * @property {string} round
 * @property {string} currency
 * @property {string} opened_at
 * @property {{award: number | null} | null} resolution
 */

/** @param {number[]} amounts */
const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0);

/**
 * @param {Client} api
 * @param {Dispute} dispute
 */
export async function readStanding(api, { id, player, table, round: roundId, currency }) {
  const url = path`/v1/tables/${table}`;
  /** @type {Round} */
  const record = await api.get(`${url}/rounds/${roundId.split("/")[1]}`);
  const [{ wallet }, { wallets }, disputes, made] = await Promise.all([
    api.get(url),
    api.get(path`/v1/players/${player}`),
    /** @type {Promise<Dispute[]>} */ (disputesOf(api, record)),
    adjustmentsOn(api, record, player),
  ]);
  /** @param {{player: string}} each */
  const isOwn = (each) => each.player === player;
  const awarded = sum(disputes.filter(isOwn).map((each) => each.resolution?.award ?? 0));
  const adjustments = made.filter((each) => !each.dispute);
  return {
    wallet,
    available: wallets[currency]?.available ?? 0,
    isOpen: record.status === "open",
    result: record.results.find(isOwn),
    adjusted: awarded + sum(adjustments.map((each) => each.amount)),
    others: disputes.filter((each) => each.id !== id),
  };
}

/**
 * @param {Awaited<ReturnType<typeof readStanding>>} standing
 * @param {Unit} unit
 */
export function moneyOnRound({ isOpen, result, adjusted, others }, unit) {
  /** @param {Dispute} dispute */
  function other(dispute) {
    const award = dispute.resolution?.award;
    return el(
      "p",
      {},
      link(time(dispute.opened_at), ["disputes", dispute.id]),
      ` by ${dispute.player} `,
      disputeBadge(dispute),
      award ? ` and paid ${money(award, unit)}` : null,
    );
  }
  const noResult = isOpen ? "The round is still open" : "Nothing";
  return facts(
    ["Staked", result ? money(result.staked, unit) : noResult],
    ["Returned", result && money(result.returned, unit)],
    ["Adjusted since", adjusted ? `${signed(adjusted, unit)} ${unit.currency}` : "None"],
    ["Other disputes", others.length ? others.map(other) : "None"],
  );
}
