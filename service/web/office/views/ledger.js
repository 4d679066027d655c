// A player's ledger, in which each line explains itself.

import { path } from "../../shared/api.js";
import { el, words } from "../../shared/dom.js";
import { figure, money } from "../../shared/money.js";
import { field, form, input } from "../forms.js";
import { go, here, link, roundLink, tableLink } from "../links.js";
import { author, gain, pagedGrid, panel, time } from "../parts.js";
import { days } from "../zones.js";

/** @import { Column, Desk, Unit, Values } from "../types.js" */

/**
 * @typedef {object} Entry
 * @property {string} time
 * @property {string} type
 * @property {string} from
 * @property {string} to
 * @property {number} amount
 * @property {string} currency
 * @property {number} change
 * @property {number} available
 * @property {number} on_tables
 * @property {string | null} table
 * @property {number | null} round
 * @property {string | null} reference
 * @property {string} [outcome]
 * @property {number} [staked]
 * @property {number} [returned]
 * @property {string} [reason]
 * @property {string | null} [dispute]
 * @property {{id: string, role: string}} [author]
 */

const TITLES = new Map([
  ["wallet.deposited", "Deposit"],
  ["wallet.withdrawn", "Withdrawal"],
  ["seat.bought_in", "Buy-in"],
  ["seat.cashed_out", "Cash-out"],
  ["bet.placed", "Bet"],
  ["bet.raised", "Raise"],
  ["bet.withdrawn", "Bet taken back"],
  ["bet.refunded", "Stake refunded"],
]);

/** @param {string} account */
const kindOf = (account) => account.split(":")[0];

/** @param {Entry} entry */
function payoutTitle({ from, to, outcome }) {
  if (kindOf(from) === "house") return "Winnings";
  if (kindOf(to) === "house") return outcome === "loss" ? "Bet lost" : "Stake to the pot";
  return outcome === "push" ? "Push: stake returned" : "Stake returned";
}

/** @param {Entry} entry */
function title(entry) {
  const { type, from, dispute } = entry;
  if (type === "payout.made") return payoutTitle(entry);
  if (type === "bet.placed" && kindOf(from) === "stake") return "Bet lowered";
  if (dispute) return link("Dispute's award", ["disputes", dispute]);
  if (type === "wallet.adjusted") {
    return kindOf(from) === "house" ? "Adjustment: paid" : "Adjustment: taken";
  }
  return TITLES.get(type) ?? words(type);
}

/**
 * What a posting is, over why it was made and by whom.
 * @param {Entry} entry
 * @param {Unit} unit
 */
export function movement(entry, unit) {
  const { from, to, reason, outcome, staked, returned } = entry;
  return [
    title(entry),
    outcome === "win" &&
      el("small", {}, `A win: ${money(returned, unit)} for ${money(staked, unit)} staked`),
    kindOf(from) === "operator" && el("small", {}, "From the operator's wallet"),
    kindOf(to) === "operator" && el("small", {}, "To the operator's wallet"),
    reason && el("small", { dir: "auto" }, reason),
    entry.author && el("small", {}, "By ", author(entry.author)),
  ];
}

/** @param {Entry} entry */
function subject({ table, round, reference }) {
  const place = round ? roundLink(table, round) : table && tableLink(table);
  return [place, reference && el("small", { class: "reference" }, reference)];
}

/**
 * @param {Desk} desk
 * @param {string} player
 * @param {Values} query
 */
export function ledger(desk, player, { first, last }) {
  /** @param {Entry} entry */
  const unit = (entry) => desk.unit(entry.currency);
  /** @type {Column<Entry>[]} */
  const columns = [
    ["Time", (entry) => time(entry.time)],
    ["Movement", (entry) => movement(entry, unit(entry)), "long"],
    ["About", subject],
    ["Amount", (entry) => money(entry.amount, unit(entry)), "number"],
    ["Change", (entry) => (entry.change ? gain(entry.change, unit(entry)) : "–"), "number"],
    ["Available", (entry) => figure(entry.available, unit(entry)), "number"],
    ["On tables", (entry) => figure(entry.on_tables, unit(entry)), "number"],
    ["Balance", (entry) => figure(entry.available + entry.on_tables, unit(entry)), "number"],
  ];
  const fields = [
    field("First day", input("first", { type: "date", value: first })),
    field("Last day", input("last", { type: "date", value: last })),
  ];
  /** @param {Values} values */
  const filter = (values) => go(["players", player], { ...here().query, ...values });
  const query = { order: "newest", ...days(first, last) };
  return panel(
    "Ledger",
    form(fields, "Show", filter, { kind: "across" }),
    pagedGrid(desk.api, path`/v1/players/${player}/ledger`, query, columns, "No movements."),
  );
}
