// Steps through an ended round as the player saw it.

import { el, show } from "../shared/dom.js";
import { t, timeOfDay } from "../shared/i18n.js";
import { sentence } from "../shared/narration.js";
import { drawTable } from "../shared/table.js";
import { iconButton, openDialog } from "./parts.js";
import { isNews } from "./talk.js";

/** @import {TableEvent} from "../shared/narration.js" */
/** @import {View} from "./types.js" */
/** @typedef {{server_time: string, events: TableEvent[], table: View}} Step */

/**
 * @param {import("../shared/api.js").Api} api
 * @param {string} url The round's.
 * @returns {Promise<Step[]>}
 */
export const readSteps = (api, url) => api.all(`${url}/replay`, { limit: 100 });

/**
 * The nicknames by seat. Seats change hands, so they come from the round's last view.
 * @param {Step[]} steps
 * @param {number} number
 * @returns {Record<number, string>}
 */
export function namesIn(steps, number) {
  const then = steps.filter(({ table }) => table.round?.number === number).at(-1);
  const seats = [steps.at(-1), then].flatMap((step) => step?.table.seats ?? []);
  return Object.fromEntries(seats.map(({ seat, name }) => [seat, name]));
}

/**
 * @param {Step[]} all
 * @param {number} number
 */
export function openReplay(all, number) {
  // The round's first step also ends the round before it.
  const steps = all.slice(number > 1 ? 1 : 0).filter(({ events }) => events.some(isNews));
  const stage = el("div", {});
  const told = el("div", { class: "told", "aria-live": "polite" });
  const slider = el("input", {
    type: "range",
    min: 1,
    max: steps.length,
    value: 1,
    "aria-label": t("replay.step"),
    oninput: () => move(0),
  });

  /** @param {number} by */
  function move(by) {
    slider.value = Number(slider.value) + by;
    const index = slider.value - 1;
    const step = steps[index];
    if (!step) return;
    const { table: view, events } = step;
    const seats = [...(steps[index - 1]?.table.seats ?? []), ...view.seats];
    const names = Object.fromEntries(seats.map(({ seat, name }) => [seat, name]));
    const isEnd = view.last_round?.number === number;
    const showdown = events.some(({ type }) => type === "hand.shown");
    show(stage, drawTable({ ...view, last_round: isEnd ? view.last_round : null }, { showdown }));
    show(
      told,
      el(
        "small",
        { class: "quiet" },
        `${index + 1}/${steps.length} · ${timeOfDay(step.server_time)}`,
      ),
      events.filter(isNews).map((event) => el("p", {}, sentence(event, { unit: view, names }))),
    );
  }

  // Both stay usable on a double click, which is two steps here.
  const back = iconButton("back", t("replay.back"), null, { onclick: () => move(-1) });
  const next = iconButton("next", t("replay.next"), null, { onclick: () => move(1) });
  const transport = el("div", { class: "transport" }, back, slider, next);
  openDialog(
    t("replay.title", { round: number }),
    el("div", { class: "replay" }, transport, stage, told),
  );
  move(0);
}
