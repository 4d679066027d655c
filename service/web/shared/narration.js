// Puts a table's events into words, for players and for staff.

import { cardNames } from "./cards.js";
import { el } from "./dom.js";
import { hasText, pieces, t, timeOfDay } from "./i18n.js";
import { money } from "./money.js";

/**
 * @typedef {{type: string, data: Record<string, any>}} TableEvent
 *
 * @typedef {object} NarrationOptions
 * @property {{currency: string, decimals: number}} unit
 * @property {Record<number, string | undefined>} names Nicknames by seat.
 * @property {boolean} [staff] Adds each seat's number and player id, since nicknames repeat.
 * @property {(time: string) => string | Node} [time] Writes a deadline.
 * @property {(cards: string[]) => unknown} [cards] Writes cards. By default, their names.
 */

const AMOUNTS = ["amount", "staked", "returned"];
const TIMES = ["deadline", "waiting_until"];

/**
 * For the events that have several sentences, the ending of the right one's key.
 * @type {Record<string, (data: TableEvent["data"]) => string>}
 */
const VARIANTS = {
  "betting.timed": ({ deadline, waiting_until }) => {
    if (deadline) return ".closes";
    return waiting_until ? ".waits" : ".stops";
  },
  "cards.received": ({ cards }) => (cards ? "" : ".hidden"),
  "cards.selected": ({ cards }) => (cards ? "" : ".hidden"),
  "payout.made": ({ outcome }) => `.${outcome}`,
  "seat.cashed_out": ({ amount }) => (amount ? "" : ".empty"),
};

/**
 * @param {number} seat
 * @param {NarrationOptions} options
 * @param {string} [player]
 */
export function seatName(seat, { names, staff }, player) {
  const name = names[seat];
  const number = t("seat.number", { seat });
  if (!staff) return el("bdi", { class: "actor" }, name ?? number);
  const known = [name && el("bdi", {}, name), name && player && ", ", player];
  return el("span", { class: "actor" }, number, (name || player) && [" (", known, ")"]);
}

/**
 * @param {string} field
 * @param {TableEvent["data"]} data
 * @param {NarrationOptions} options
 * @returns {unknown}
 */
function written(field, data, options) {
  const { unit, time = timeOfDay, cards = cardNames } = options;
  const value = data[field];
  if (value == null) return "";
  if (field === "seat") return seatName(value, options, data.player);
  if (field === "dealer") return seatName(value, options);
  if (AMOUNTS.includes(field)) return money(value, unit);
  if (TIMES.includes(field)) return time(value);
  if (field === "cards") return cards(value);
  if (field === "shown") return shownHands(value, options);
  if (hasText(`${field}.${value}`)) return t(`${field}.${value}`);
  return typeof value === "string" ? el("bdi", {}, value) : value;
}

/**
 * @param {TableEvent["data"][]} shown
 * @param {NarrationOptions} options
 */
const shownHands = (shown, options) =>
  shown.map((hand, index) => [
    index > 0 && "; ",
    pieces("event.hand.shown.seat", allWritten(hand, options)),
  ]);

/**
 * @param {TableEvent["data"]} data
 * @param {NarrationOptions} options
 */
const allWritten = (data, options) =>
  Object.fromEntries(Object.keys(data).map((field) => [field, written(field, data, options)]));

/**
 * One event as a `span.sentence`, with no full stop. A type that has no words shows as it is.
 * @param {TableEvent} event
 * @param {NarrationOptions} options
 * @returns {HTMLElement}
 */
export function sentence({ type, data }, options) {
  const key = `event.${type}${VARIANTS[type]?.(data) ?? ""}`;
  const values = allWritten(data, options);
  if (type === "seat.taken") {
    values.seat = seatName(
      data.seat,
      { ...options, names: { [data.seat]: data.name } },
      data.player,
    );
  }
  const showsCause = options.staff ? data.by && data.by !== "player" : data.by === "timeout";
  return el(
    "span",
    { class: "sentence" },
    hasText(key) ? pieces(key, values) : type,
    showsCause && [" ", el("span", { class: `by ${data.by}` }, values.by)],
  );
}
