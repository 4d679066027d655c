// Corrects the payouts of a settled round, seat by seat. The round's record stays as it was.

import { path } from "../../shared/api.js";
import { cardNames, RANKS } from "../../shared/cards.js";
import { el, words } from "../../shared/dom.js";
import { figure, money, plain } from "../../shared/money.js";
import { adjustmentAction } from "../actions/adjustments.js";
import { ask } from "../dialogs.js";
import { amountInput, amountOf, button, field, form, input, select } from "../forms.js";
import { go, href, playerLink, refresh } from "../links.js";
import { badge, caution, gain, grid, heading, panel, problemNote, quiet } from "../parts.js";
import { adjustmentsOn } from "../round-adjustments.js";

/** @import { Action } from "../dialogs.js" */
/** @import { Address, Column, Desk, Round, Values } from "../types.js" */

/**
 * @typedef {object} Correction
 * @property {number} seat
 * @property {string} player
 * @property {number} staked
 * @property {number} returned
 * @property {number} adjusted
 * @property {number} due
 * @property {number} amount What is still to be paid, or if negative to be taken.
 */

const POSITIONS = ["first", "second", "third"];
const DECK = RANKS.flatMap((rank) =>
  [..."cdhs"].map((suit) => [rank + suit, words(cardNames([rank + suit]))]),
);

/**
 * @param {Desk} desk
 * @param {Round} round
 * @param {string} [cards] Without them, the round is taken as void.
 * @returns {Promise<{wallet: string, seats: Correction[]}>}
 */
const readCorrections = ({ api }, { table, number }, cards) =>
  api.get(path`/v1/tables/${table}/rounds/${number}/corrections`, { cards });

/**
 * @param {Round} round
 * @param {string} [cards] As in the address, such as "4h,Qs,9d".
 */
function basisForm(round, cards) {
  const steps = ["rounds", round.table, round.number, "corrections"];
  const asVoid = button("Treat it as void", () => go(steps, { void: "true" }));
  if (round.settings.dealing !== "croupier") {
    return [
      quiet("No card was entered by hand, so none can be wrong. The stakes can still be returned."),
      el("div", { class: "row" }, asVoid),
    ];
  }
  const chosen = cards?.split(",") ?? round.cards ?? [];
  const fields = POSITIONS.map((position, index) => {
    const options = index === 2 ? [["", "None"], ...DECK] : DECK;
    const entered = round.cards?.[index];
    const hint = entered ? `Entered: ${cardNames([entered])}` : "None was entered";
    return field(`${words(position)} card`, select(position, options, chosen[index]), hint);
  });
  /** @param {Values} values */
  const workOut = (values) => go(steps, { cards: Object.values(values).filter(Boolean).join(",") });
  return form(fields, "Work out the payouts", workOut, { kind: "across", beside: asVoid });
}

/**
 * @param {Desk} desk
 * @param {Round} round
 * @param {Correction} correction
 * @param {string} [cards]
 */
function askToCorrect(desk, round, { seat, player, amount }, cards) {
  const reason = cards
    ? `A wrong card was entered. The cards were: ${cardNames(cards.split(","))}.`
    : `Round ${round.id} is treated as void.`;
  const unit = desk.unit(round.currency);
  const size = amountInput("amount", { required: true, value: plain(Math.abs(amount), unit) });
  const fields = [
    field(`${amount > 0 ? "Pay" : "Take"}, ${unit.currency}`, size),
    field("Reason", input("reason", { required: true, value: reason }), "The player can read it."),
  ];
  /**
   * @param {Values} values
   * @returns {Promise<Action>}
   */
  async function correctionAction(values) {
    // Two operators who correct the same seat use the same reference, so it moves money once.
    const earlier = await adjustmentsOn(desk.api, round, player);
    const reference = `correction-${round.table}-${round.number}-${earlier.length + 1}`;
    const { seats } = await readCorrections(desk, round, cards);
    if (seats.find((each) => each.seat === seat)?.amount !== amount) {
      refresh();
      throw new Error("This seat has been adjusted meanwhile. Cancel, and look at it again.");
    }
    const action = await adjustmentAction(desk, player, {
      reference,
      currency: round.currency,
      amount: Math.sign(amount) * amountOf("amount", values.amount, unit),
      reason: values.reason ?? "",
      round: round.id,
    });
    return { ...action, reread: () => correctionAction(values) };
  }
  ask(desk, { title: `Correct seat ${seat}, ${player}`, fields }, correctionAction);
}

/**
 * @param {Desk} desk
 * @param {Round} round
 * @param {string} [cards]
 */
async function payouts(desk, round, cards) {
  const { wallet, seats } = await readCorrections(desk, round, cards);
  const unit = desk.unit(round.currency);
  /** @param {Correction} correction */
  function action(correction) {
    const { amount } = correction;
    if (!amount) return badge("done", "Right");
    const text = `${amount > 0 ? "Pay" : "Take"} ${money(Math.abs(amount), unit)}…`;
    const mayAdjust = desk.may("operate") && wallet !== "operator";
    return mayAdjust && button(text, () => askToCorrect(desk, round, correction, cards));
  }
  /** @type {Column<Correction>[]} */
  const columns = [
    ["Seat", (each) => each.seat],
    ["Player", (each) => playerLink(each.player)],
    ["Staked", (each) => figure(each.staked, unit), "number"],
    ["Was paid", (each) => figure(each.returned, unit), "number"],
    ["Adjusted since", (each) => gain(each.adjusted, unit), "number"],
    ["Due", (each) => figure(each.due, unit), "number"],
    [`Difference, ${unit.currency}`, (each) => gain(each.amount, unit), "number"],
    ["Actions", action, "actions"],
  ];
  return panel(
    "Payouts",
    quiet(cards ? "What those cards would have paid." : "As a void, each seat is due its stake."),
    wallet === "operator" &&
      caution(
        "This table plays from the operator's wallet, which an adjustment does not reach. ",
        "Pay a seat by upholding a dispute with an award, and take money back in your own system.",
      ),
    grid(columns, seats, "Nobody had a stake."),
  );
}

/**
 * @param {Desk} desk
 * @param {Address} address
 */
export async function correctionsView(desk, { ids: [table, number, page], query }) {
  if (page !== "corrections") throw new Error("There is no such page.");
  const url = path`/v1/tables/${table}/rounds/${number}`;
  /** @type {Round} */
  const round = await desk.api.get(url);
  const replay = el(
    "a",
    { class: "button", href: href(["rounds", table, number]) },
    "Replay the round",
  );
  const title = heading(`Correct the payouts of ${round.id}`, badge(round.status), replay);
  if (round.status !== "settled")
    return [title, quiet("Only a settled round has payouts to correct.")];
  const isAsked = query.cards || query.void;
  return [
    title,
    panel("What really happened", basisForm(round, query.cards)),
    isAsked && (await payouts(desk, round, query.cards).catch(problemNote)),
  ];
}
