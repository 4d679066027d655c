// The panel under the felt: what the table is waiting for, and a button for each of the moves.

import { classes, el, show } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { rack } from "./betting.js";
import { countdown } from "./countdown.js";
import { mayTakeFocus } from "./host.js";
import { movesOf } from "./moves.js";
import { mustDecide, needsAdmission } from "./own.js";
import { alertLine } from "./parts.js";
import { patch } from "./patch.js";
import { prompt } from "./prompt.js";
import { explain } from "./refusals.js";

const READING_MS = 3000; // a refusal often arrives together with the change that caused it
const GUARD_MS = 900; // a button that appears under a finger takes no tap for this long
const SIGNS = { less: "−", more: "+" };

export function controls(room) {
  const [alert, buttons] = [alertLine(), el("div", { class: "offered" })];
  const line = el("p", { class: "prompt", role: "status" });
  const element = el(
    "section",
    { class: "controls", "aria-label": t("prompt.your_move"), tabindex: -1 },
    el("div", { class: "ask" }, countdown(room), line, alert),
    buttons,
  );
  let [choice, stake] = [choiceOf(room), 0];
  let [guardedUntil, failedAt] = [0, 0];
  // Each choice is busy on its own, so a slow answer to one never blocks the next.
  let busyWith = null;

  const guard = () => (guardedUntil = performance.now() + GUARD_MS);

  /** The table's `min_round_ms` holds back the next opening bet. */
  function waitMs({ stakes }) {
    const { round, next_bet_at } = room.view;
    return stakes && round?.phase === "betting" ? Date.parse(next_bet_at) - room.api.now() : 0;
  }

  function isOff(move) {
    const isGuarded = performance.now() < guardedUntil || waitMs(move) > 0;
    return move.isOff || busyWith === choice || isGuarded;
  }

  async function press(key) {
    const move = movesOf(room).find((each) => each.key === key);
    if (!move) return;
    // However long someone keeps tapping in one place, they stake nothing.
    if (move.stakes && performance.now() < guardedUntil) guard();
    if (isOff(move)) return;
    const pressedAt = choice;
    show(alert);
    try {
      if (move.act) busyWith = choice;
      const done = (move.act ?? move.adjust)();
      draw();
      await done;
      show(alert);
    } catch (problem) {
      show(alert, explain(problem, room.view));
      failedAt = performance.now();
    }
    if (busyWith === pressedAt) busyWith = null;
    draw();
  }

  function control(move) {
    const { key, detail } = move;
    const seconds = Math.ceil(waitMs(move) / 1000);
    const label = seconds > 0 ? t("bet.wait", { seconds }) : move.label;
    return el(
      "button",
      {
        type: "button",
        class: classes(move.isPrimary && "primary", key in SIGNS && "step"),
        "aria-label": key in SIGNS && label,
        "aria-disabled": Boolean(isOff(move)) && "true",
        "data-key": key,
        onclick: () => press(key),
      },
      SIGNS[key] ?? label,
      detail && [" ", el("b", {}, detail)],
    );
  }

  function draw() {
    const { view } = room;
    const moves = el("div", { class: "moves" }, movesOf(room).map(control));
    const hasRack = view.game === "red_dog" && view.round && !needsAdmission(view);
    patch(buttons, hasRack ? [rack(room), moves] : [moves]);
  }

  room.watch((view) => {
    const focus = document.activeElement;
    const isNew = choiceOf(room) !== choice;
    if (isNew) guard();
    const isRead = performance.now() - failedAt > READING_MS;
    if ((isNew && isRead) || stake !== room.stake.amount) show(alert);
    [choice, stake] = [choiceOf(room), room.stake.amount];
    patch(line, [...el("p", {}, prompt(room)).childNodes]);
    draw();
    document.body.classList.toggle("deciding", mustDecide(view));
    // Never onto a button: a key that is still down would stake chips.
    const isLost = !focus.isConnected || document.activeElement === document.body;
    const isStale = isNew && (buttons.contains(focus) || (isLost && view.you?.actions.length));
    if ((isStale || !focus.isConnected) && mayTakeFocus()) element.focus({ preventScroll: true });
  });
  // A dialog that closes uncovers the buttons.
  function uncovered() {
    guard();
    draw();
  }
  document.addEventListener("close", uncovered, { capture: true, signal: room.signal });
  room.events.addEventListener("tick", draw);
  room.events.addEventListener("retrying", () => busyWith && show(alert, t("connection.retrying")));
  room.events.addEventListener("connected", () => show(alert));
  room.signal.addEventListener("abort", () => document.body.classList.remove("deciding"));
  return element;
}

/** Differs whenever the buttons come to mean something else, or to stake another amount unasked. */
const choiceOf = ({ view, showdown, stake }) =>
  JSON.stringify(
    showdown?.version ?? [
      view.round?.number,
      view.you?.actions.map(({ type, decision, min }) => [type, decision, min]),
      stake.repeat,
    ],
  );
