// The figures that are always in view: balance, chips, stake, the session's result and its length.

import { el } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { figure, money, signed } from "../shared/money.js";
import { ownStake } from "./own.js";

/** @import {Room} from "./types.js" */

/**
 * "1:05:09", or "5:09" within the first hour.
 * @param {number} ms
 */
function clock(ms) {
  const all = Math.max(0, Math.floor(ms / 1000));
  const hours = Math.floor(all / 3600);
  const minutes = Math.floor(all / 60) % 60;
  const seconds = all % 60;
  const [first, ...rest] = hours ? [hours, minutes, seconds] : [minutes, seconds];
  return [first, ...rest.map((part) => String(part).padStart(2, "0"))].join(":");
}

/** @param {Room} room */
export function meters(room) {
  const { balance, session } = room.figures;
  const startedAt = Date.parse(session.value.started_at);
  const hasChips = room.view.wallet !== "operator";

  /** @type {Record<string, (() => string | undefined) | false>} */
  const readings = {
    balance() {
      if (balance.value === null) return t("meter.unavailable");
      return balance.value && money(balance.value.balance, room.view);
    },
    chips: hasChips && (() => figure(room.view.you?.stack ?? 0, room.view)),
    stake: () => figure(ownStake(room.view), room.view),
    net() {
      if (!session.value) return t("meter.unavailable");
      return signed(session.value.results[room.view.currency]?.net ?? 0, room.view);
    },
    time: () => clock(room.api.now() - startedAt),
  };

  const cells = Object.entries(readings).map(([name, read]) => {
    if (!read) return null;
    const value = el("dd", {});
    const draw = () => {
      const text = read() ?? "…";
      if (value.textContent !== text) value.textContent = text;
    };
    room.watch(draw);
    if (name === "time") room.events.addEventListener("tick", draw);
    const label = t(name === "balance" && hasChips ? "meter.wallet" : `meter.${name}`);
    return el("div", { "data-meter": name }, el("dt", {}, label), value);
  });
  return el("dl", { class: "meters" }, cells);
}
