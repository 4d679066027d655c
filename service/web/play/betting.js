// Red Dog's controls: the rack of chips, the player's own spot, and the buttons that confirm.

import { chipColour, chips } from "../shared/chips.js";
import { classes, el } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { brief, figure, money } from "../shared/money.js";
import { fly } from "./motion.js";
import { offerOf, ownStake } from "./own.js";
import { playSound } from "./sound.js";

/** @import {Room} from "./types.js" */
/** @import {Move} from "./moves.js" */

/**
 * @param {Room} room
 * @param {number} chip
 */
function addChip(room, chip) {
  const from = document.querySelector(`.rack [data-key="chip-${chip}"]`)?.getBoundingClientRect();
  if (!room.stake.add(chip)) return;
  const to = document.querySelector(".play .you .spot")?.getBoundingClientRect();
  fly(chipColour(chip, room.view), [from, to]);
  playSound("chip");
}

/**
 * The rack is one stop for Tab, and the arrow keys move along it.
 * @param {KeyboardEvent} event
 */
function moveAlong({ key, target }) {
  if (!(target instanceof HTMLElement)) return;
  const next = { ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling }[key];
  if (next instanceof HTMLElement) next.focus();
}

/** @param {Room} room */
export function rack(room) {
  const { stake, view } = room;
  /** @param {number} value */
  function chip(value) {
    const face = brief(value, view);
    const isInHand = value === stake.chip;
    const fits = value <= stake.space || (stake.space > 0 && value === stake.rack[0]);
    return el(
      "button",
      {
        type: "button",
        class: classes(
          "chip",
          chipColour(value, view),
          isInHand && "in-hand",
          face.length > 3 && "long",
        ),
        "aria-disabled": !fits && "true",
        "data-key": `chip-${value}`,
        tabindex: isInHand ? 0 : -1,
        onclick: (/** @type {Event} */ { currentTarget: self }) =>
          self instanceof Element && !self.ariaDisabled && addChip(room, value),
      },
      el("span", { class: "face", "aria-hidden": "true" }, face),
      el("span", { class: "unseen" }, t("bet.add", { amount: money(value, view) })),
    );
  }
  const attributes = { role: "toolbar", "aria-label": t("bet.rack"), onkeydown: moveAlong };
  return el("div", { class: "rack", "data-key": "rack", ...attributes }, stake.rack.map(chip));
}

/**
 * The player's spot as a button, while chips can be put on it.
 * @param {Room} room
 */
export function ownSpot(room) {
  const { stake, view } = room;
  if (!stake.offer) return null;
  const total = ownStake(view) - stake.placed + (stake.amount || stake.placed);
  return el(
    "button",
    {
      type: "button",
      class: classes("spot", stake.amount > 0 && "unconfirmed", !total && "empty"),
      "data-key": "spot",
      onclick: () => addChip(room, room.stake.chip),
    },
    total ? chips(total, view) : el("span", {}, t("bet.tap")),
    el("span", { class: "unseen" }, t("bet.spot", { chip: money(stake.chip, view) })),
  );
}

/**
 * @param {Room} room
 * @returns {Move[]}
 */
export function bettingMoves(room) {
  const { stake, view } = room;
  const { offer, amount, placed, repeat } = stake;
  const stand = offerOf(view, "stand");
  const withdraw = offerOf(view, "withdraw");
  const undo = { key: "undo", label: t("bet.undo"), adjust: () => stake.undo(), isOff: !amount };
  /** @type {Move[]} */
  const moves = [];
  /**
   * @param {string} key
   * @param {number} sum
   * @returns {Move}
   */
  const staking = (key, sum) => ({
    key: "stake",
    label: t(key),
    detail: figure(sum, view),
    stakes: true,
    act: async () => offer && room.act(offer, { amount: sum }),
  });

  if (stand) {
    if (amount) moves.push(undo);
    if (offer) moves.push(staking("bet.raise", amount || offer.max));
    return [...moves, { key: "stand", label: t("bet.stand"), act: () => room.act(stand) }];
  }
  const takeBack = withdraw && {
    key: "withdraw",
    label: t("bet.withdraw"),
    act: () => room.act(withdraw),
  };
  if (!offer) return takeBack ? [takeBack] : [];
  const confirm =
    amount || !repeat || placed
      ? staking("bet.place", amount || placed || offer.min)
      : staking("bet.repeat", repeat);
  return [
    takeBack && !amount ? takeBack : undo,
    {
      key: "double",
      label: t("bet.double"),
      adjust: () => stake.put(stake.doubled),
      isOff: !stake.doubled,
    },
    { ...confirm, isPrimary: true, isOff: placed > 0 && !amount },
  ];
}
