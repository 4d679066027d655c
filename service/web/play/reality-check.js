// Every so often, stops the player between rounds to say how long they have played and how it went.

import { el } from "../shared/dom.js";
import { t, timeSpan } from "../shared/i18n.js";
import { money, signed } from "../shared/money.js";
import { leave } from "./cashier.js";
import { openHistory } from "./history.js";
import { ownBet } from "./own.js";
import { button } from "./parts.js";
import { site } from "./site.js";
import { shelf } from "./storage.js";

/** @import {Room} from "./types.js" */

const RESULT_MS = 2000; // to see the round's result first
const UNARMED_MS = 1000; // a tap that was meant for the table must not answer the check
const browser = shelf("localStorage");

/**
 * @param {Room} room
 * @param {{started_at: string, results: Record<string, Record<string, number>>}} session
 * @param {() => void} acknowledge
 */
function openCheck(room, { started_at, results }, acknowledge) {
  const { view, api } = room;
  const { staked = 0, returned = 0, net = 0 } = results[view.currency] ?? {};
  const minutes = Math.floor((api.now() - Date.parse(started_at)) / 60_000);
  const line = (/** @type {string} */ key, /** @type {string} */ value) =>
    el("div", {}, el("dt", {}, t(key)), el("dd", {}, value));
  function goOn() {
    acknowledge();
    dialog.close();
  }
  function stop() {
    dialog.close();
    leave(room).catch(() => {}); // while they sit, the check comes back
  }
  const buttons = [
    button(t("reality.stop"), stop, { disabled: true }),
    button(t("history.title"), () => openHistory(room), { disabled: true }),
    button(t("reality.continue"), goOn, { disabled: true }),
  ];
  setTimeout(() => {
    for (const each of buttons) each.disabled = false;
  }, UNARMED_MS);
  const dialog = el(
    "dialog",
    {
      class: "reality",
      role: "alertdialog",
      "aria-label": t("reality.title"),
      closedby: "none", // a second Escape cannot be cancelled
      oncancel: (/** @type {Event} */ event) => event.preventDefault(),
      onclose: () => dialog.remove(),
    },
    el("h2", { tabindex: -1, autofocus: true }, t("reality.title")),
    el(
      "dl",
      { class: "facts" },
      line("reality.time", timeSpan(minutes, "minute")),
      line("reality.staked", money(staked, view)),
      line("reality.returned", money(returned, view)),
      line("reality.net", `${signed(net, view)} ${view.currency}`),
    ),
    el("div", { class: "choices" }, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {Room} room */
export function realityCheck(room) {
  const everyMs = room.launch?.realityCheckMs ?? site.reality_check_ms;
  if (!everyMs) return;
  // The last response is kept, so that a request that fails does not turn the check off.
  let session = room.figures.session.value;
  room.watch(() => {
    session = room.figures.session.value ?? session;
  });
  /** @type {HTMLDialogElement | null} */
  let dialog = null;
  let notBefore = 0;

  /** It is counted from the last answer in this session, which other tabs and a reload share. */
  function isDue() {
    const answered = browser.get("realityCheck");
    const since = answered?.session === session.id ? answered.at : null;
    return room.api.now() >= (since ?? Date.parse(session.started_at)) + everyMs;
  }

  function acknowledge() {
    browser.set("realityCheck", { session: session.id, at: room.api.now() });
  }

  function open() {
    if (dialog?.open) return;
    dialog = openCheck(room, session, acknowledge);
    dialog?.addEventListener("close", () => {
      notBefore = performance.now() + RESULT_MS;
    });
  }

  room.stopForRealityCheck = () => {
    if (!isDue()) return false;
    open();
    return true;
  };
  room.events.addEventListener("tick", () => {
    const now = performance.now();
    if (ownBet(room.view) || room.showdown) notBefore = now + RESULT_MS;
    if (room.view.you && now >= notBefore && isDue()) open();
  });
}
