// Every table setting, with its label and the way that its value is written and read.

import { money, plain } from "../shared/money.js";
import { FieldError } from "./field-errors.js";
import { amountOf } from "./forms.js";

/** @import { Unit } from "./types.js" */

/**
 * @typedef {object} Measure How one kind of value is written and read.
 * @property {(value: any, unit: Unit) => string} shown With its unit.
 * @property {(value: any, unit: Unit) => string} typed As it stands in a field.
 * @property {(text: string, unit: Unit, name: string) => unknown} read
 * @property {(unit: Unit) => string} [suffix] Follows the field's label.
 * @property {string[][]} [options]
 *
 * @typedef {{name: string, label: string, measure: Measure, hint?: string}} Setting
 */

/** @type {Measure} */
const AMOUNT = {
  shown: money,
  typed: plain,
  read: (text, unit, name) => amountOf(name, text, unit),
  suffix: (unit) => `, ${unit.currency}`,
};

/**
 * A whole number in the API that is typed as a decimal, such as milliseconds as seconds.
 * @param {number} decimals
 * @param {string} [sign] Follows a value.
 * @param {string} [suffix]
 * @returns {Measure}
 */
function scaled(decimals, sign = "", suffix = "") {
  const typed = (/** @type {number} */ value) => String(value / 10 ** decimals);
  const rule = decimals ? `a number with up to ${decimals} decimals` : "a whole number";
  return {
    typed,
    shown: (value) => typed(value) + sign,
    suffix: () => suffix,
    read(text, _, name) {
      const [, whole, fraction = ""] = /^(\d{1,12})(?:\.(\d+))?$/.exec(text) ?? [];
      if (!whole || fraction.length > decimals) throw new FieldError(name, `Must be ${rule}.`);
      return Number(whole + fraction.padEnd(decimals, "0"));
    },
  };
}

/**
 * @param {...[string | number | boolean | null, string]} options Each value, and its words.
 * @returns {Measure}
 */
const oneOf = (...options) => ({
  options: options.map(([value, text]) => [String(value), text]),
  typed: String,
  shown: (value) => options.find(([each]) => each === value)?.[1] ?? String(value),
  read: (text) => options.find(([value]) => String(value) === text)?.[0],
});

const COUNT = scaled(0);
const SECONDS = scaled(3, " s", ", seconds");
const PERCENT = scaled(2, "%", ", %");
const ODDS = scaled(0, " to 1", " pays");
const DEALING = oneOf(["shuffled", "Verifiable shuffle"], ["croupier", "A croupier"]);
const BIDDING = oneOf(["dealer_first", "Dealer first"], ["dealer_last", "Dealer last"]);
const CARPET = oneOf(
  ["red_aces_and_sevens", "Red aces and sevens"],
  ["any_red_two_pair", "Any red two pair"],
);
const FIRST_DEALER = oneOf(
  [null, "Drawn by lot"],
  [1, "Seat 1"],
  [2, "Seat 2"],
  [3, "Seat 3"],
  [4, "Seat 4"],
);

/** @type {(name: string, label: string, measure: Measure, hint?: string) => Setting} */
const setting = (name, label, measure, hint) => ({ name, label, measure, hint });

export const PAY_TABLE = [
  setting("spread_1", "Spread 1", ODDS, "to 1"),
  setting("spread_2", "Spread 2", ODDS, "to 1"),
  setting("spread_3", "Spread 3", ODDS, "to 1"),
  setting("spread_4_plus", "Spread 4+", ODDS, "to 1"),
  setting("three_of_a_kind", "Three of a kind", ODDS, "to 1"),
];

export const GROUPS = {
  Stakes: [
    setting("min_bet", "Least bet", AMOUNT),
    setting("max_bet", "Greatest bet", AMOUNT),
    setting("stake", "Stake", AMOUNT),
    setting("rake_bps", "Rake", PERCENT),
    setting("min_buy_in", "Least buy-in", AMOUNT),
    setting("max_buy_in", "Greatest buy-in", AMOUNT),
  ],
  Play: [
    setting("seats", "Seats", COUNT),
    setting("decks", "Decks", COUNT),
    setting("dealing", "Dealing", DEALING),
    setting("deal_when_all_bet", "Deal when all have bet", oneOf([true, "Yes"], [false, "No"])),
    setting("target_score", "Target score", COUNT),
    setting("bidding_points", "Points to bid with", COUNT),
    setting("opening_bid", "Least opening bid", COUNT),
    setting("bidding", "Order of bidding", BIDDING),
    setting("red_carpet", "A red carpet is", CARPET),
    setting("first_dealer", "First dealer", FIRST_DEALER),
  ],
  Times: [
    setting("betting_ms", "Time to bet", SECONDS),
    setting("decision_ms", "Time to decide", SECONDS),
    setting("min_round_ms", "Shortest round", SECONDS, "Britain asks for 5."),
    setting("idle_ms", "Idle time", SECONDS, "Then a seat is cashed out."),
    setting("betting_wait_ms", "Bet waits", SECONDS, "For an opponent."),
    setting("dealing_ms", "Time to deal", SECONDS, "Then a croupier's round is voided."),
    setting("result_ms", "Showdown", SECONDS, "Time to read its result."),
  ],
  "Pay table": PAY_TABLE,
};
export const SETTINGS = Object.values(GROUPS).flat();
