// What members of staff have done, and who did it.

import { path } from "../../shared/api.js";
import { el, words } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { transferInWords } from "../actions/transfers.js";
import { field, form, input } from "../forms.js";
import { go, here, link, playerLink, roundLink, tableLink } from "../links.js";
import { heading, joined, later, pagedGrid, time } from "../parts.js";
import { describeChanges } from "../table-settings.js";

/** @import { Address, Column, Content, Desk, Values } from "../types.js" */

/**
 * @typedef {object} ActionEvent An event that the action added to the log.
 * @property {string} stream
 * @property {number} version
 * @property {string} type
 * @property {number | null} round
 * @property {Record<string, any>} data
 *
 * @typedef {object} StaffAction
 * @property {string} time
 * @property {string} intent
 * @property {{id: string, role: string}} author
 * @property {string | null} player
 * @property {string | null} table
 * @property {ActionEvent[]} events
 */

const INTENTS = new Map([
  ["adjustment", "Adjusted a wallet"],
  ["set_limits", "Set loss limits"],
  ["exclude", "Excluded a player"],
  ["revoke_sessions", "Signed a player out"],
  ["cash_out", "Unseated a player"],
  ["create_table", "Created a table"],
  ["change_table", "Changed a table"],
  ["void", "Voided a round"],
  ["open_dispute", "Opened a dispute"],
  ["annotate_dispute", "Added a note"],
  ["resolve_dispute", "Resolved a dispute"],
  ["create_key", "Created a key"],
  ["revoke_key", "Revoked a key"],
  ["retry_transfer", "Retried a transfer"],
  ["settle_transfer", "Settled a transfer"],
  ["create_webhook", "Created a webhook"],
  ["delete_webhook", "Deleted a webhook"],
  ["resume_webhook", "Resumed a webhook"],
  ["redeliver", "Sent messages again"],
  ["request_report", "Ordered a report"],
  ["request_close", "Asked for a close"],
  ["sign_checkpoint", "Signed a checkpoint"],
  ["declare_currency", "Declared a currency"],
]);

/**
 * What an event changed. It holds all of the table's terms, so they are compared with those before.
 * @param {Desk} desk
 * @param {ActionEvent} event
 */
async function tableChanges({ api }, { stream, version, data }) {
  const table = await api.get(path`/v1/tables/${stream.split("/")[1]}`, { version: version - 1 });
  const before = table.pending ?? table;
  const status = ["Status", [`${before.status} → `, el("b", {}, data.status)]];
  const settings = describeChanges(before.settings, data.settings, table);
  const changes = before.status === data.status ? settings : [status, ...settings];
  return el(
    "span",
    {},
    joined(
      changes.map(([label, change]) => [label, ": ", change]),
      "; ",
    ),
  );
}

/**
 * The particulars of an event, or nothing for one that only follows from the action.
 * @param {Desk} desk
 * @param {ActionEvent} event
 * @returns {Content}
 */
function particulars(desk, event) {
  const { type, data } = event;
  /** @type {(amount: number, currency?: string) => string} */
  const sum = (amount, currency = data.currency) => money(amount, desk.unit(currency));
  const reason = data.reason && [": ", el("bdi", {}, data.reason)];
  const dispute = (/** @type {string} */ text) => link(text, ["disputes", data.dispute]);
  switch (type) {
    case "wallet.adjusted":
      return [
        data.amount > 0 ? "Paid " : "Took ",
        sum(Math.abs(data.amount)),
        !data.dispute && reason,
      ];
    case "limit.set":
      return `${words(data.period)}: ${data.amount === null ? "no limit" : sum(data.amount)}`;
    case "player.excluded":
      return data.until ? ["Until ", time(data.until)] : "For good";
    case "seat.cashed_out":
      return (
        data.amount > 0 && `${data.player} got ${sum(data.amount, data.postings[0].currency)} back`
      );
    case "table.changed":
    case "table.change_scheduled":
      return later(() => tableChanges(desk, event), "…");
    case "round.voided":
      return ["Round voided", reason];
    case "dispute.opened":
    case "dispute.annotated":
      return [dispute("The dispute"), ": ", el("bdi", {}, data.complaint ?? data.note)];
    case "dispute.resolved":
      return [dispute(words(data.outcome)), reason];
    case "key.created":
      return [el("bdi", {}, data.name), ` (${data.role}), id ${data.id}`];
    case "key.revoked":
      return `Id ${data.id}`;
    case "transfer.retried":
    case "transfer.settled":
      return [transferInWords(desk, data.transfer), reason];
    case "webhook.created":
      return data.url;
    case "report.requested":
      return link("The report", ["reports", event.stream.split("/")[1]]);
    case "currency.declared":
      return data.code;
    default:
      return null;
  }
}

/** @param {StaffAction} action */
function subject({ player, table, events }) {
  const round = events.find((event) => event.round && event.type !== "round.opened")?.round;
  const place = table && (round ? roundLink(table, round) : tableLink(table));
  return joined([player && playerLink(player), place].filter(Boolean));
}

/**
 * @param {Desk} desk
 * @param {object} query
 */
export function activityList(desk, query) {
  /** @param {StaffAction} action */
  function told({ intent, events }) {
    const lines = events.map((event) => particulars(desk, event)).filter(Boolean);
    return [INTENTS.get(intent) ?? words(intent), lines.map((line) => el("small", {}, line))];
  }
  /** @type {Column<StaffAction>[]} */
  const columns = [
    ["Time", (action) => time(action.time)],
    ["By", ({ author }) => [el("bdi", {}, author.id), el("small", {}, author.role)]],
    ["About", subject],
    ["Action", told, "long"],
  ];
  return pagedGrid(desk.api, "/v1/staff-actions", query, columns, "None.");
}

/**
 * @param {Desk} desk
 * @param {Address} address
 */
export function activityView(desk, { query: { author, player } }) {
  const fields = [
    field("Key name", input("author", { value: author })),
    field("Player id", input("player", { value: player })),
  ];
  /** @param {Values} values */
  const filter = (values) => go(["activity"], { ...here().query, ...values });
  return [
    heading("Staff activity"),
    el(
      "div",
      { class: "panel" },
      form(fields, "Show", filter, { kind: "across" }),
      activityList(desk, { author, player }),
    ),
  ];
}
