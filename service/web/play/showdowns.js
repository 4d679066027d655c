// Keeps a Red Carpet showdown on the felt until it has been read, and opens the score sheet.

import { el } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { scoreSheet } from "../shared/score-sheet.js";
import { nameOf, ofSeat } from "../shared/seats.js";
import { mustDecide } from "./own.js";
import { openLoading } from "./parts.js";
import { namesIn, readSteps } from "./replay.js";

/** @import {Room, View} from "./types.js" */

const WATCHING_MS = 8000;
const DECIDING_MS = 10_000;

/**
 * The view to show, if a hand was shown between these two.
 * @param {View} before
 * @param {View} view
 * @returns {View | null}
 */
export function showdownIn(before, view) {
  const { round, last_round: ended } = view;
  if (ended?.hands?.length && !ended.void && ended.number !== before.last_round?.number) {
    // The end of a match may free seats, whose names are still needed.
    return { ...view, round: null, seats: before.seats, you: before.you };
  }
  const isNew = round?.last_hand && round.last_hand.number !== before.round?.last_hand?.number;
  return isNew ? view : null;
}

/** @param {Room} room */
export function closeShowdown(room) {
  room.showdown = null;
  room.changed();
}

/**
 * A showdown gives way by itself only to a spectator's next hand, or to a turn that is running out.
 * @param {Room} room
 */
export function paceShowdowns(room) {
  let showdown = room.showdown;
  let since = 0;
  room.events.addEventListener("tick", () => {
    const { view, api } = room;
    if (showdown !== room.showdown) [showdown, since] = [room.showdown, api.now()];
    if (!showdown) return;
    const players = (showdown.round ? showdown.round.bets : showdown.last_round?.results) ?? [];
    const hasWatched = !ofSeat(players, showdown.you?.seat) && api.now() - since > WATCHING_MS;
    const leftMs = Date.parse(view.round?.deadline ?? "") - api.now();
    const neededMs = Math.min(DECIDING_MS, (2 / 3) * view.settings.decision_ms);
    if (hasWatched || (mustDecide(view) && leftMs < neededMs)) closeShowdown(room);
  });
}

/**
 * The sheet of the match under way, or else of the last one.
 * @param {Room} room
 */
async function sheet({ api, url, view, showdown }) {
  const { round, last_round: last } = showdown ?? view;
  const isUnderWay = round && round.phase !== "betting";
  const number = isUnderWay ? round.number : last?.number;
  if (!number) return el("p", { class: "quiet" }, t("sheet.empty"));
  const [record, steps] = await Promise.all([
    api.get(`${url}/rounds/${number}`),
    isUnderWay ? null : readSteps(api, `${url}/rounds/${number}`),
  ]);
  if (!record.scores.length) return el("p", { class: "quiet" }, t("sheet.empty"));
  const names = steps ? namesIn(steps, number) : {};
  return scoreSheet(record, (seat) => el("bdi", {}, names[seat] ?? nameOf(view, seat)), view);
}

/** @param {Room} room */
export const openScoreSheet = (room) => openLoading(t("sheet.title"), () => sheet(room));
