// What the page says once the session has expired or was ended by the casino.

import { el } from "../shared/dom.js";
import { isolated, t, timeSpan } from "../shared/i18n.js";
import { money } from "../shared/money.js";
import { operatorLink } from "./launch.js";
import { ownStake } from "./own.js";

/** @import {LastSeen, Launch, Room} from "./types.js" */

/**
 * Keeps a note of the player's money at the table, since an ended session cannot ask for it.
 * @param {Room} room
 */
export function rememberMoney(room) {
  /** @type {string | undefined} */
  let noted;
  room.watch((view) => {
    const { you, currency, decimals } = view;
    const seen = you && {
      table: view.name ?? view.id,
      unit: { currency, decimals },
      stake: ownStake(view),
      stack: you.stack,
      idleMs: view.settings.idle_ms,
    };
    const text = JSON.stringify(seen);
    if (text !== noted) room.remember(seen);
    noted = text;
  });
}

/** @param {LastSeen} seen */
function whereTheMoneyIs({ table: name, unit, stake, stack, idleMs }) {
  const table = isolated(name);
  const time = timeSpan(Math.ceil(idleMs / 60_000), "minute");
  return [
    stake > 0 && el("p", {}, t("ended.stake", { table, amount: money(stake, unit) })),
    stack > 0 && el("p", {}, t("ended.stack", { table, amount: money(stack, unit), time })),
  ];
}

/**
 * @param {LastSeen | null | undefined} seen
 * @param {Element | null} action
 * @param {Launch} [launch]
 */
export const sessionEnded = (seen, action, launch) =>
  el(
    "section",
    { class: "page ended" },
    el("h1", { tabindex: -1 }, t("ended.title")),
    el("div", { role: "alert" }, seen && whereTheMoneyIs(seen), el("p", {}, t("ended.way_back"))),
    el("div", { class: "choices" }, action, operatorLink(launch?.returnUrl, t("launch.back"))),
  );
