// Calls to the operator's wallet, and first those that wait for somebody.

import { el, words } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { askToRetry, askToSettle, TRANSFER_COLUMN } from "../actions/transfers.js";
import { button, field, form, input, select, workButton } from "../forms.js";
import { go, playerLink, roundLink } from "../links.js";
import { badge, heading, pagedGrid, panel, quiet, row, time, written } from "../parts.js";
import { walletAnswer } from "../replay/wording.js";

/** @import { Transfer } from "../actions/transfers.js" */
/** @import { Address, Column, Desk, Values } from "../types.js" */

const STATUSES = [
  ["", "Parked or pending"],
  ...["parked", "pending", "done", "declined", "all"].map((each) => [each, words(each)]),
];
const MEANINGS = new Map([
  [
    "parked",
    "The wallet refused these, and the player may be owed money. Each waits for an operator.",
  ],
  [
    "pending",
    "These are sent again by themselves until the wallet answers. Their players cannot bet meanwhile.",
  ],
]);

/**
 * @param {Desk} desk
 * @param {HTMLElement} problems
 * @returns {Column<Transfer>[]}
 */
function columns(desk, problems) {
  /** @param {Transfer} transfer */
  const actions = (transfer) =>
    desk.may("operate") &&
    transfer.status === "parked" &&
    row(
      workButton("Retry…", problems, () => askToRetry(desk, transfer)),
      button("Settle…", () => askToSettle(desk, transfer)),
    );
  return [
    ["Time", (transfer) => time(transfer.time)],
    [
      "Player",
      ({ player, round }) => [playerLink(player), el("small", {}, roundLink(...round.split("/")))],
    ],
    TRANSFER_COLUMN,
    [
      "Amount",
      ({ amount, currency }) => (amount ? money(amount, desk.unit(currency)) : "–"),
      "number",
    ],
    ["Status", (transfer) => badge(transfer.status)],
    [
      "Last answer",
      ({ response, reason }) => [
        response && walletAnswer(response),
        reason && written(`Marked as settled: ${reason}`),
      ],
      "long",
    ],
    ["Actions", actions, "actions"],
  ];
}

/**
 * @param {Desk} desk
 * @param {Address} address
 */
export function transfersView(desk, { query: { status, player } }) {
  /** @param {string} listed */
  function list(listed) {
    const problems = el("div", { class: "problems" });
    const query = { status: listed === "all" ? null : listed, player };
    return panel(
      words(listed),
      MEANINGS.has(listed) && quiet(MEANINGS.get(listed)),
      problems,
      pagedGrid(desk.api, "/v1/transfers", query, columns(desk, problems), "None."),
    );
  }
  const fields = [
    field("Status", select("status", STATUSES, status)),
    field("Player id", input("player", { value: player })),
  ];
  /** @param {Values} values */
  const filter = (values) => go(["transfers"], values);
  return [
    heading("Wallet transfers"),
    el("div", { class: "panel" }, form(fields, "Show", filter, { kind: "across" })),
    (status ? [status] : ["parked", "pending"]).map(list),
  ];
}
