// Sets a player's loss limits, and excludes them from play.

import { path } from "../../shared/api.js";
import { el, words } from "../../shared/dom.js";
import { money, plain } from "../../shared/money.js";
import { post } from "../client.js";
import { ask } from "../dialogs.js";
import { FieldError } from "../field-errors.js";
import { amountInput, amountOf, currencySelect, field, input, select } from "../forms.js";
import { caution, facts, joined, quiet, time } from "../parts.js";
import { dateAndTime, zone } from "../zones.js";

/** @import { Action } from "../dialogs.js" */
/** @import { Desk, Limit, Player, Unit, Values } from "../types.js" */

const PERIODS = ["daily", "weekly", "monthly"];
const DAY_MS = 86_400_000;
const MOST_DAYS = 36_500;
const LENGTHS = [
  ["days", "A number of days"],
  ["permanent", "For good"],
];

/**
 * What a limit is, or will be once its waiting change is made. Null is no limit.
 * @param {Limit | null | undefined} limit
 */
const intended = (limit) => (limit?.pending ? limit.pending.amount : (limit?.amount ?? null));

/**
 * @param {Limit | null | undefined} limit
 * @param {number | null} amount
 * @param {Unit} unit
 */
function limitChange(limit, amount, unit) {
  const before = limit ? money(limit.amount, unit) : "No limit";
  const after = amount === null ? "no limit" : money(amount, unit);
  const waits = limit && (amount === null || amount > limit.amount);
  return [`${before} → `, el("b", {}, after), waits ? ", in 24 hours" : ", at once"];
}

/**
 * @param {Desk} desk
 * @param {Player} shown As the form had them. A field that was left alone changes nothing.
 * @param {Values} values
 * @returns {Promise<Action>}
 */
async function limitsAction({ api, unit: unitOf }, shown, { currency = "", ...typed }) {
  const url = path`/v1/players/${shown.id}`;
  const unit = unitOf(currency);
  /** @type {Player} */
  const player = await api.get(url);
  const limits = player.limits[currency] ?? {};
  const changes = PERIODS.map((period) => ({
    period,
    amount: typed[period] ? amountOf(period, typed[period], unit, 0) : null,
  })).filter(({ period, amount }) => amount !== intended(shown.limits[currency]?.[period]));
  if (!changes.length) throw new Error("No limit was changed.");

  const onTables = player.wallets[currency]?.on_tables ?? 0;
  const lowers = changes.some(
    ({ period, amount }) => amount !== null && amount < (limits[period]?.amount ?? Infinity),
  );
  const amounts = Object.fromEntries(changes.map(({ period, amount }) => [period, amount]));
  return {
    title: `Change the loss limits of ${player.id}?`,
    effect: [
      facts(
        ...changes.map(({ period, amount }) => [
          words(period),
          limitChange(limits[period], amount, unit),
        ]),
      ),
      lowers &&
        onTables > 0 &&
        caution(
          "If their losses and open buy-ins are above the limit, they are cashed out: ",
          `${money(onTables, unit)} goes from the tables to their wallet.`,
        ),
    ],
    verb: "Change the limits",
    write: () => ({ method: "PUT", url: `${url}/limits`, body: { currency, ...amounts } }),
    async happened() {
      const now = (await api.get(url)).limits[currency] ?? {};
      return changes.every(({ period, amount }) => intended(now[period]) === amount);
    },
    done: `The loss limits of ${player.id} were changed.`,
  };
}

/**
 * @param {Desk} desk
 * @param {Player} player
 */
export function askForLimits(desk, player) {
  const { id, limits, wallets } = player;
  const inputs = PERIODS.map((period) => amountInput(period, { placeholder: "No limit" }));
  const [first = "EUR"] = [...Object.keys(limits), ...Object.keys(wallets)];
  const currency = currencySelect(desk, first, { onchange: showLimits });
  function showLimits() {
    for (const control of inputs) {
      const amount = intended(limits[currency.value]?.[control.name]);
      control.value = amount === null ? "" : plain(amount, desk.unit(currency.value));
    }
  }
  showLimits();
  const fields = [
    field("Currency", currency),
    el(
      "div",
      { class: "pairs" },
      inputs.map((control) => field(words(control.name), control)),
    ),
    quiet("A first or lower limit acts at once. Raising or removing one takes 24 hours."),
  ];
  ask(desk, { title: `Loss limits of ${id}`, fields }, (values) =>
    limitsAction(desk, player, values),
  );
}

/**
 * @param {Desk} desk
 * @param {Player} player
 */
function cashOutWarning(desk, { tables, wallets }) {
  const sums = Object.entries(wallets)
    .filter(([, wallet]) => wallet.on_tables > 0)
    .map(([currency, wallet]) => money(wallet.on_tables, desk.unit(currency)));
  return el(
    "p",
    {},
    `They are unseated from ${tables.join(", ")}. `,
    sums.length > 0 && [
      el("b", {}, joined(sums, " and ")),
      " goes from the tables to their wallet, but a stake in play is first won or lost.",
    ],
  );
}

/**
 * @param {Desk} desk
 * @param {string} url The player's.
 * @param {number | null} days Null is for good.
 * @returns {Promise<Action>}
 */
async function exclusionAction(desk, url, days) {
  /** @type {Player} */
  const player = await desk.api.get(url);
  const { id, exclusion } = player;
  const ends = days && new Date(desk.api.now() + days * DAY_MS).toISOString();
  if (ends && exclusion?.until && ends < exclusion.until) {
    const until = dateAndTime(exclusion.until);
    throw new FieldError("days", `They are excluded until ${until}. That cannot be shortened.`);
  }
  return {
    title: `Exclude ${id}?`,
    effect: [
      el(
        "p",
        {},
        "They cannot play ",
        el("b", {}, ends ? ["until ", time(ends)] : "ever again"),
        ends ? ` in ${zone()}.` : ".",
      ),
      player.tables.length > 0 && cashOutWarning(desk, player),
      caution("Nobody can shorten or lift an exclusion."),
    ],
    verb: days ? `Exclude for ${days} ${days === 1 ? "day" : "days"}` : "Exclude for good",
    danger: true,
    write: () => post(`${url}/exclusions`, days ? { days } : { permanent: true }),
    async happened() {
      const now = (await desk.api.get(url)).exclusion;
      return now && now.until !== exclusion?.until;
    },
    done: `${id} is excluded.`,
  };
}

/**
 * @param {Desk} desk
 * @param {Player} player
 */
export function askForExclusion(desk, { id }) {
  const days = input("days", { type: "number", min: 1, max: MOST_DAYS, required: true });
  const length = select("duration", LENGTHS, "days", {
    onchange() {
      days.disabled = length.value === "permanent";
    },
  });
  const fields = el("div", { class: "pairs" }, field("How long", length), field("Days", days));
  ask(desk, { title: `Exclude ${id} from play`, fields }, (values) =>
    exclusionAction(desk, path`/v1/players/${id}`, values.days ? Number(values.days) : null),
  );
}
