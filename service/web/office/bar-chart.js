// A bar chart of amounts. Widths are percentages, so it fits any space without scaling its text.

import { el, svg } from "../shared/dom.js";
import { money } from "../shared/money.js";

/** @import { Unit } from "./types.js" */
/** @typedef {{label: string, value: number, tick?: string}} Bar `tick` is written under it. */

const HEIGHT = 92;
const BAR_SHARE = 0.72;

/**
 * The least of 1, 2, 5, 10, 20 and so on that is at least `value`.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/**
 * The values at which lines are drawn, from the lowest. They include zero and span all values.
 * @param {number[]} values
 * @param {Unit} unit
 */
function scale(values, unit) {
  const least = Math.min(0, ...values);
  const most = Math.max(0, ...values);
  if (least === most) return [0, 10 ** unit.decimals];
  const step = roundUp((most - least) / 3);
  const first = Math.floor(least / step);
  const last = Math.ceil(most / step);
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step || 0);
}

/**
 * @param {number} amount
 * @param {Unit} unit
 */
const short = (amount, { decimals }) =>
  (amount / 10 ** decimals)
    .toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 })
    .replace("-", "−");

/**
 * @param {string} title
 * @param {Bar[]} bars
 * @param {Unit} unit
 * @param {string} kind A class, which gives the bars their colour.
 */
export function barChart(title, bars, unit, kind) {
  const lines = scale(
    bars.map((bar) => bar.value),
    unit,
  );
  const low = Math.min(...lines);
  const high = Math.max(...lines);
  /** @param {number} value */
  const y = (value) => (HEIGHT * (high - value)) / (high - low);
  /** @param {number} slots */
  const across = (slots) => `${(100 * slots) / bars.length}%`;

  /** @param {number} value */
  const line = (value) => [
    svg("line", { x2: "100%", y1: y(value), y2: y(value), class: value === 0 && "zero" }),
    svg("text", { x: -6, y: y(value) + 4, "text-anchor": "end" }, short(value, unit)),
  ];
  /** @type {(bar: Bar, index: number) => unknown} */
  const column = ({ label, value, tick }, index) =>
    svg(
      "g",
      {},
      svg("title", {}, `${label}: ${money(value, unit)}`),
      svg("rect", { class: "slot-area", x: across(index), width: across(1), height: HEIGHT }),
      value !== 0 &&
        svg("rect", {
          class: value < 0 ? "bar negative" : "bar",
          x: across(index + (1 - BAR_SHARE) / 2),
          width: across(BAR_SHARE),
          y: y(Math.max(value, 0)),
          height: Math.max(1, Math.abs(y(value) - y(0))),
          rx: 1.5,
        }),
      tick &&
        svg("text", { x: across(index + 0.5), y: HEIGHT + 17, "text-anchor": "middle" }, tick),
    );
  const drawing = { height: HEIGHT, role: "img", "aria-label": `Bar chart: ${title}` };
  return el(
    "figure",
    { class: `chart ${kind}` },
    el("figcaption", {}, title),
    svg("svg", drawing, lines.map(line), bars.map(column)),
  );
}
