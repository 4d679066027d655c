// Today's stakes and gross gaming revenue in each currency, and charts of one of them.

import { el, show } from "../../shared/dom.js";
import { figure } from "../../shared/money.js";
import { barChart } from "../bar-chart.js";
import { keepFocus } from "../drafts.js";
import { button } from "../forms.js";
import { amend } from "../links.js";
import { count, grid, quiet, row, stack } from "../parts.js";

/** @import { Column, Desk, Unit, Values } from "../types.js" */

/**
 * @typedef {{bets: number, staked: number, gross_gaming_revenue: number}} Totals
 * @typedef {Totals & {label: string, tick?: string}} Step
 *
 * @typedef {object} CurrencyRevenue
 * @property {string} currency
 * @property {Totals} today
 * @property {(Totals & {local_time: string})[]} hours
 * @property {(Totals & {day: string})[]} days
 */

const SPANS = { hours: "Today by hour", days: "Last 14 days" };

/**
 * @param {string} day Such as "2026-01-05".
 * @param {Intl.DateTimeFormatOptions} style
 */
export const dayInWords = (day, style) =>
  new Date(day).toLocaleDateString("en-GB", { timeZone: "UTC", ...style });

/**
 * @param {CurrencyRevenue} revenue
 * @param {string} span
 * @returns {Step[]}
 */
function stepsOf({ hours, days }, span) {
  if (span === "days") {
    return days.map((totals, index) => {
      const label = dayInWords(totals.day, { day: "numeric", month: "short" });
      return { ...totals, label, tick: index % 3 === 1 ? label : undefined };
    });
  }
  return hours.map((totals, index) => {
    const label = totals.local_time;
    return { ...totals, label, tick: index % 4 === 0 ? label : undefined };
  });
}

/**
 * @param {Step[]} steps
 * @param {Unit} unit
 */
function charts(steps, unit) {
  const stakes = steps.map((step) => ({ ...step, value: step.staked }));
  const revenue = steps.map((step) => ({ ...step, value: step.gross_gaming_revenue }));
  return [
    barChart(`Stakes, ${unit.currency}`, stakes, unit, "stakes"),
    barChart(`Gross gaming revenue, ${unit.currency}`, revenue, unit, "revenue"),
  ];
}

/**
 * @param {Step[]} steps
 * @param {Unit} unit
 */
function figures(steps, unit) {
  /** @type {Column<Step>[]} */
  const columns = [
    ["When", (step) => step.label],
    ["Bets", (step) => step.bets, "number"],
    ["Stakes", (step) => figure(step.staked, unit), "number"],
    ["Gross gaming revenue", (step) => figure(step.gross_gaming_revenue, unit), "number"],
  ];
  const played = steps.filter((step) => step.bets > 0);
  return grid(columns, played, "No bet was settled.");
}

/**
 * @param {Totals} today
 * @param {Unit} unit
 */
function tile({ bets, staked, gross_gaming_revenue: revenue }, unit) {
  const tone = revenue < 0 && "drop";
  return [
    el(
      "span",
      { class: "code" },
      el("b", {}, unit.currency),
      " ",
      el("small", {}, count(bets, "bet")),
    ),
    el("span", {}, el("small", {}, "Stakes"), " ", figure(staked, unit)),
    el(
      "span",
      {},
      el("small", {}, "Gross gaming revenue"),
      " ",
      el("strong", { class: tone }, figure(revenue, unit)),
    ),
  ];
}

/**
 * A place that `update` fills. The chosen currency and span are kept in the address.
 * @param {Desk} desk
 * @param {Values} query
 */
export function revenueBoard(desk, { currency, span = "hours" }) {
  const element = stack();
  const table = stack();
  const details = el("details", {}, el("summary", {}, "The charts in figures"), table);
  /** @type {CurrencyRevenue[]} */
  let currencies = [];

  /** @param {Values} choice */
  function choose(choice) {
    currency = choice.currency ?? currency;
    span = choice.span ?? span;
    amend(choice);
    draw();
  }

  /** @type {(choice: Values, isChosen: boolean, content: unknown) => HTMLElement} */
  const option = (choice, isChosen, content) =>
    button(content, () => choose(choice), {
      name: Object.values(choice).join(),
      "aria-pressed": String(isChosen),
    });

  function content() {
    const shown = currencies.find((each) => each.currency === currency) ?? currencies[0];
    if (!shown) return quiet("No bet has been settled in the last 14 days.");
    const steps = stepsOf(shown, span);
    const unit = desk.unit(shown.currency);
    const tiles = currencies.map((each) =>
      option(
        { currency: each.currency },
        each === shown,
        tile(each.today, desk.unit(each.currency)),
      ),
    );
    const spans = Object.entries(SPANS).map(([each, text]) =>
      option({ span: each }, each === span, text),
    );
    show(table, figures(steps, unit));
    return [
      el("div", { class: "tiles" }, tiles),
      row(el("div", { class: "switch" }, spans)),
      charts(steps, unit),
      details,
    ];
  }

  const draw = () => keepFocus(element, () => show(element, content()));

  /** @param {CurrencyRevenue[]} latest */
  function update(latest) {
    const busiestFirst = [...latest].sort((a, b) => b.today.bets - a.today.bets);
    // The order of the first response is kept, so that no tile moves under the pointer.
    const order = [...currencies, ...busiestFirst].map((each) => each.currency);
    currencies = [...latest].sort((a, b) => order.indexOf(a.currency) - order.indexOf(b.currency));
    draw();
  }
  return { element, update };
}
