// What the table's stream does not carry: the balance, the session's result, whether the player
// may sit down or top up, and why their seat went. Each is read again when it may have changed.

import { onParentMessage, tellParent } from "./host.js";
import { needsAdmission, ownStake } from "./own.js";
import { every } from "./parts.js";

/** @import {Room, View} from "./types.js" */

const POLL_MS = 10_000;
const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 60_000;

/** The response to one GET, kept fresh. */
class Figure {
  /** @type {any} Undefined until it has been asked for, and null if it was not given. */
  value;
  #isAsking = false;
  #isStale = false;
  #retryMs = FIRST_RETRY_MS;
  #timer = 0;

  /**
   * @param {Room} room
   * @param {string} url
   * @param {(view: View) => boolean} [isNeeded]
   */
  constructor(room, url, isNeeded = () => true) {
    this.room = room;
    this.url = url;
    this.isNeeded = isNeeded;
    room.watch(() => this.#isStale && this.refresh());
  }

  /**
   * One request at a time, so that an old response cannot replace a newer one. None is used while a
   * card is about to turn, as it could give the result away.
   */
  async refresh() {
    const { room } = this;
    this.#isStale = true;
    if (this.#isAsking || room.isHeld || room.signal.aborted) return;
    this.#isStale = false;
    clearTimeout(this.#timer);
    if (!this.isNeeded(room.view)) {
      this.value = undefined;
      return;
    }
    this.#isAsking = true;
    const value = await this.#ask();
    this.#isAsking = false;
    if (room.isHeld) this.#isStale = true;
    else this.value = value;
    room.changed();
  }

  async #ask() {
    try {
      const value = await this.room.api.get(this.url, {}, { signal: this.room.signal });
      this.#retryMs = FIRST_RETRY_MS;
      return value;
    } catch (/** @type {any} */ problem) {
      if (problem.status !== 404) this.#timer = setTimeout(() => this.refresh(), this.#retryMs);
      this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
      return null;
    }
  }

  /**
   * Asks at once, and again whenever what `causes` gives changes.
   * @param {(view: View) => unknown[]} causes
   */
  follow(causes) {
    let seen = "";
    this.room.watch((view) => {
      const before = seen;
      const now = JSON.stringify(causes(view));
      seen = now;
      if (now !== before) this.refresh();
    });
    return this;
  }
}

/**
 * @param {Room} room
 * @param {Figure} balance
 */
function reportBalance(room, balance) {
  /** @type {number | undefined} */
  let told;
  room.watch(({ currency, decimals }) => {
    const amount = balance.value?.balance;
    if (amount != null && amount !== told) {
      tellParent("balance", { balance: amount, currency, decimals });
    }
    told = amount;
  });
}

/** @param {Room} room */
export function figures(room) {
  const { signal, url } = room;
  let played = 0;
  room.watch(() => {
    played = room.result?.number ?? played;
  });
  // Each look at the balance may be a call to the operator, so other players' moves cause none.
  const balance = new Figure(room, `${url}/balance`).follow((view) => [
    view.you?.stack,
    ownStake(view),
    played,
  ]);
  const session = new Figure(room, "/v1/me/session").follow(() => [played]);
  const admission = new Figure(room, `${url}/admission`, needsAdmission).follow((view) => [
    needsAdmission(view),
    Boolean(view.you),
    view.seats.length,
    view.status,
    view.pending,
    view.settings,
  ]);
  const departure = new Figure(room, `${url}/departure`, ({ you }) => !you || you.leaving).follow(
    ({ you }) => [you?.leaving],
  );
  reportBalance(room, balance);

  // Staff and the operator move this money too, and limits start again at midnight.
  function refresh() {
    for (const figure of [balance, admission, session]) figure.refresh();
  }
  room.events.addEventListener("refused", refresh);
  room.events.addEventListener("connected", refresh);
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  onParentMessage("refresh_balance", refresh, signal);
  every(POLL_MS, signal, () => {
    admission.refresh();
    if (room.view.wallet !== "operator") balance.refresh();
  });
  return { balance, session, admission, departure, refresh };
}
