// Moves money between the house and a player's wallet.

import { path, randomHex } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { post } from "../client.js";
import { ask } from "../dialogs.js";
import { FieldError } from "../field-errors.js";
import { amountInput, amountOf, currencySelect, field, input, select } from "../forms.js";
import { caution, facts, written } from "../parts.js";

/** @import { Action } from "../dialogs.js" */
/** @import { Desk, Player, Unit } from "../types.js" */

/**
 * @typedef {object} Adjustment
 * @property {string} reference
 * @property {string} currency
 * @property {number} amount
 * @property {string} reason
 * @property {string} [round]
 */

const DIRECTIONS = [
  ["pay", "Pay the player"],
  ["take", "Take from the player"],
];

/**
 * A wallet's balance before and after an amount is added to it.
 * @param {number} available
 * @param {number} amount
 * @param {Unit} unit
 */
export function walletChange(available, amount, unit) {
  /** @type {(title: string, sum: number) => HTMLElement} */
  const figure = (title, sum) =>
    el("p", {}, el("small", {}, title), " ", el("b", {}, money(sum, unit)));
  return el(
    "div",
    { class: "change" },
    figure("Wallet now", available),
    el("span", { "aria-hidden": "true" }, "→"),
    figure("Wallet after", available + amount),
  );
}

/**
 * @param {{available: number, on_tables: number}} wallet
 * @param {Unit} unit
 */
function tooLittle({ available, on_tables }, unit) {
  const holds = `The wallet holds only ${money(available, unit)}.`;
  if (!on_tables) return holds;
  return `${holds} Another ${money(on_tables, unit)} is on tables: unseat the player first.`;
}

/**
 * The adjustment as an action, with its effect on the wallet as that is now.
 * @param {Desk} desk
 * @param {string} player
 * @param {Adjustment} adjustment
 * @returns {Promise<Action>}
 */
export async function adjustmentAction(desk, player, adjustment) {
  const { api } = desk;
  const { amount, currency, reason, reference, round } = adjustment;
  const url = path`/v1/players/${player}`;
  const unit = desk.unit(currency);
  /** @type {Player} */
  const { wallets } = await api.get(url);
  const wallet = wallets[currency] ?? { available: 0, on_tables: 0 };
  if (wallet.available + amount < 0) throw new FieldError("amount", tooLittle(wallet, unit));

  const sum = money(Math.abs(amount), unit);
  const pays = amount > 0;
  return {
    title: pays ? `Pay ${player} ${sum}?` : `Take ${sum} from ${player}?`,
    effect: [
      // A player who plays from the operator's wallet has an empty one here.
      !wallet.available &&
        caution(`This pays into Redfelt's ${currency} wallet. It does not reach the operator's.`),
      walletChange(wallet.available, amount, unit),
      facts(["Reason", written(reason)], ["Round", round], ["Reference", reference]),
    ],
    reread: () => adjustmentAction(desk, player, adjustment),
    verb: pays ? `Pay ${sum}` : `Take ${sum}`,
    write: () => post(`${url}/adjustments`, adjustment),
    happened: async () =>
      (await api.find(url + path`/transactions/${reference}`))?.amount === amount,
    explain: (problem) =>
      problem.code === "insufficient_funds"
        ? new FieldError("amount", "The wallet has changed, and holds too little for that.")
        : problem,
    done: pays ? `${player} was paid ${sum}.` : `${sum} was taken from ${player}.`,
  };
}

/**
 * @param {Desk} desk
 * @param {Player} player
 */
export function askForAdjustment(desk, { id, wallets }) {
  const reference = input("reference", { required: true, value: `office-${randomHex(6)}` });
  const fields = [
    field("Direction", select("direction", DIRECTIONS)),
    el(
      "div",
      { class: "pairs" },
      field("Amount", amountInput("amount", { required: true })),
      field("Currency", currencySelect(desk, Object.keys(wallets)[0] ?? "EUR")),
    ),
    field("Reason", input("reason", { required: true }), "The player can read it."),
    el(
      "div",
      { class: "pairs" },
      field("Round", input("round", { placeholder: "main/12" }), "If it corrects one."),
      field("Reference", reference, "It moves money only once."),
    ),
  ];
  ask(desk, { title: `Adjust the wallet of ${id}`, fields }, async (values) => {
    const { direction, currency = "", reason = "", reference = "", round } = values;
    const size = amountOf("amount", values.amount, desk.unit(currency));
    if (await desk.api.find(path`/v1/players/${id}/transactions/${reference}`)) {
      throw new FieldError("reference", "This reference has already moved money.");
    }
    const amount = direction === "take" ? -size : size;
    return adjustmentAction(desk, id, {
      reference,
      currency,
      amount,
      reason,
      round: round || undefined,
    });
  });
}
