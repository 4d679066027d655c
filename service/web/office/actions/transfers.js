// What an operator can do about a parked transfer.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { post } from "../client.js";
import { confirm } from "../dialogs.js";
import { field, input } from "../forms.js";
import { caution, code, facts } from "../parts.js";
import { walletAnswer } from "../replay/wording.js";

/** @import { Column, Desk } from "../types.js" */

/**
 * @typedef {object} Transfer
 * @property {string} id
 * @property {"credit" | "debit" | "finish" | "rollback"} type
 * @property {string} status
 * @property {string} player
 * @property {string} round
 * @property {string} round_id
 * @property {string} currency
 * @property {number} amount
 * @property {string} time
 * @property {{result: string, detail: string, code: string, duration_ms: number} | null} response
 * @property {string | null} reason
 */

const TRANSFER_TYPES = {
  debit: "Stake",
  credit: "Payout",
  rollback: "Stake returned",
  finish: "End of round",
};

/** @type {Column<Transfer>} */
export const TRANSFER_COLUMN = [
  "Transfer",
  ({ type, id }) => [TRANSFER_TYPES[type], el("small", {}, code(id))],
  "long",
];

/** @param {Transfer} transfer */
const urlOf = ({ player, id }) => path`/v1/players/${player}/transfers/${id}`;

/**
 * @param {Desk} desk
 * @param {Transfer} transfer
 */
export const transferInWords = (desk, { type, amount, currency }) =>
  `${TRANSFER_TYPES[type]}${amount ? ` of ${money(amount, desk.unit(currency))}` : ""}`;

/**
 * @param {Desk} desk
 * @param {string} player
 * @returns {Promise<Transfer[]>}
 */
const parkedOf = (desk, player) => desk.api.all("/v1/transfers", { status: "parked", player });

/**
 * Whether the transfer has been dealt with, or parked once more, since it was listed.
 * @param {Desk} desk
 * @param {Transfer} transfer
 */
const hasChanged = async (desk, transfer) =>
  !(await parkedOf(desk, transfer.player)).some(
    (each) => JSON.stringify(each) === JSON.stringify(transfer),
  );

/**
 * @param {Desk} desk
 * @param {Transfer} transfer
 */
export async function askToRetry(desk, transfer) {
  const { id, player, round, round_id, response } = transfer;
  const others = (await parkedOf(desk, player)).filter(
    (each) => each.round_id === round_id && each.id !== id,
  );
  confirm(desk, {
    title: "Send this transfer to the wallet again?",
    effect: [
      facts(
        ["Transfer", el("b", {}, transferInWords(desk, transfer))],
        ["Player", player],
        ["Round", round],
        ["Last answer", response && walletAnswer(response)],
        others.length > 0 && [
          "Sent with it",
          others.map((each) => transferInWords(desk, each)).join(", "),
        ],
      ),
      el("p", {}, "It keeps its id, so the wallet cannot pay it twice."),
    ],
    verb: "Retry the transfer",
    write: () => post(`${urlOf(transfer)}/retries`),
    happened: () => hasChanged(desk, transfer),
    done: "The transfer is pending again.",
  });
}

/**
 * @param {Desk} desk
 * @param {Transfer} transfer
 */
export function askToSettle(desk, transfer) {
  confirm(desk, {
    title: "Mark this transfer as settled?",
    effect: [
      facts(
        ["Transfer", el("b", {}, transferInWords(desk, transfer))],
        ["Player", transfer.player],
        ["Id", code(transfer.id)],
      ),
      caution(
        "This moves no money, and cannot be undone. ",
        "First look the id up in your wallet, and book there what is still owed.",
      ),
    ],
    fields: field("How it was dealt with", input("reason", { required: true })),
    verb: "Mark as settled",
    danger: true,
    write: ({ reason }) => post(`${urlOf(transfer)}/settlements`, { reason }),
    happened: () => hasChanged(desk, transfer),
    done: "The transfer is marked as settled.",
  });
}
