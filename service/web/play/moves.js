// What the player can do just now. What is legal is the server's business: see `you.actions`.

import { t } from "../shared/i18n.js";
import { figure } from "../shared/money.js";
import { bettingMoves } from "./betting.js";
import { buyIn } from "./cashier.js";
import { needsAdmission, offerOf } from "./own.js";
import { closeShowdown, openScoreSheet } from "./showdowns.js";

/** @import {Offer, Room} from "./types.js" */

/**
 * @typedef {object} Move One button.
 * @property {string} key
 * @property {string} label
 * @property {string} [detail] An amount, under the label.
 * @property {() => unknown} [act] What takes the choice. The other buttons wait for it.
 * @property {() => unknown} [adjust] What changes only the page.
 * @property {boolean} [stakes]
 * @property {boolean} [isPrimary]
 * @property {boolean} [isOff]
 */

/**
 * @param {Room} room
 * @returns {Move[]}
 */
function admissionMoves(room) {
  const { view } = room;
  const admission = room.figures.admission.value;
  if (!admission) return [];
  if (admission.refusal) {
    const lobby = document.querySelector("header a");
    if (view.you || !(lobby instanceof HTMLElement)) return [];
    return [{ key: "lobby", label: t("page.lobby"), act: () => lobby.click() }];
  }
  const sit = () => (view.wallet === "operator" ? room.send("seats", {}) : buyIn(room));
  const label = t(view.you ? "cashier.buy_chips" : "cashier.sit");
  return [{ key: "sit", label, act: sit, isPrimary: true }];
}

/**
 * @param {Room} room
 * @param {Offer} offer
 * @returns {Move[]}
 */
function selectingMoves(room, offer) {
  async function suggest() {
    const { you, settings } = room.view;
    const hand = { cards: you?.cards, red_carpet: settings.red_carpet };
    /** @type {{cards: string[]}} */
    const best = await room.api.post("/v1/games/red_carpet/score", hand);
    if (!best.cards.every((card) => room.view.you?.cards.includes(card))) return;
    room.chosen = new Set(best.cards);
    room.changed();
  }
  const act = () => room.act(offer, { cards: [...room.chosen] });
  const isOff = room.chosen.size !== offer.count;
  return [
    { key: "best", label: t("select.best"), adjust: suggest },
    { key: "select", label: t("select.show"), act, isOff, isPrimary: true },
  ];
}

/** @type {{decision?: number, points: number}} The bid that the player is considering. */
let bid = { points: 0 };

/**
 * @param {Room} room
 * @param {Offer} offer
 * @returns {Move[]}
 */
function biddingMoves(room, offer) {
  const { decision, min, max } = offer;
  if (bid.decision !== decision) bid = { decision, points: min };
  const points = Math.max(min, Math.min(max, bid.points));
  /** @param {number} by */
  const step = (by) => () => {
    bid.points = points + by;
    room.changed();
  };
  const act = () => room.act(offer, { points });
  return [
    { key: "less", label: t("amount.less"), adjust: step(-1), isOff: points === min },
    { key: "bid", label: t("bid.place"), detail: String(points), act, isPrimary: true },
    { key: "more", label: t("amount.more"), adjust: step(1), isOff: points === max },
  ];
}

/**
 * @param {Room} room
 * @param {Offer} offer
 * @returns {Move[]}
 */
function carpetMoves(room, offer) {
  const { type, min: amount } = offer;
  if (type === "select") return selectingMoves(room, offer);
  if (type === "bid") return biddingMoves(room, offer);
  if (type !== "bet") return [{ key: type, label: t(`move.${type}`), act: () => room.act(offer) }];
  // Only one amount can be bet, so there is nothing to replace a bet with.
  if (offerOf(room.view, "withdraw")) return [];
  const label = t("bet.place");
  const detail = figure(amount, room.view);
  const act = () => room.act(offer, { amount });
  return [{ key: "stake", label, detail, act, stakes: true, isPrimary: true }];
}

/**
 * @param {Room} room
 * @returns {Move[]}
 */
export function movesOf(room) {
  const { view } = room;
  if (room.showdown) {
    return [
      { key: "sheet", label: t("sheet.title"), adjust: () => openScoreSheet(room) },
      {
        key: "continue",
        label: t("showdown.continue"),
        act: () => closeShowdown(room),
        isPrimary: true,
      },
    ];
  }
  if (!view.you || needsAdmission(view)) return admissionMoves(room);
  if (view.game === "red_dog") return bettingMoves(room);
  return view.you.actions.flatMap((offer) => carpetMoves(room, offer));
}
