// The actions that were sent, and whose outcome is not known yet. They are kept in localStorage,
// so that a reload or a closed tab does not leave somebody to do one twice.

import { PREFIX, pause, randomHex } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { isUndecided } from "./client.js";
import { link, refresh } from "./links.js";
import { notice } from "./notices.js";
import { caution, time } from "./parts.js";

/** @import { Action } from "./dialogs.js" */
/** @import { Desk, Values, Write } from "./types.js" */
/** @typedef {{author: string, title: string, sentAt: number}} Unanswered */

/**
 * @typedef {object} Sent A write that has had no response yet.
 * @property {Write} write
 * @property {Values} values
 * @property {() => void} forget
 * @property {Promise<unknown>} [response]
 */

const CHECK_EVERY_MS = 2000;
// A request can wait in the server's queues after the browser has given up on it.
const CHECKS_FOR_A_LATE_ARRIVAL = 15;

// One item for each action, so that two tabs never write the same one.
const KEPT = `${PREFIX}redfelt.office.unanswered.`;

/**
 * Returns the function to call once the outcome is known.
 * @param {Desk} desk
 * @param {string} title
 */
export function keepUnanswered({ me }, title) {
  const key = KEPT + randomHex();
  localStorage.setItem(key, JSON.stringify({ author: me.id, title, sentAt: Date.now() }));
  return () => localStorage.removeItem(key);
}

/**
 * @param {Desk} desk
 * @returns {(Unanswered & {key: string})[]}
 */
const unansweredOf = ({ me }) =>
  Object.entries(localStorage)
    .filter(([key]) => key.startsWith(KEPT))
    .map(([key, stored]) => ({ key, ...JSON.parse(stored) }))
    .filter(({ author }) => author === me.id);

/** @param {Desk} desk */
export const warningsOfUnanswered = (desk) =>
  unansweredOf(desk).map(({ title }) => caution(`It is not known yet what came of “${title}”`));

/**
 * Gives each that an earlier page left behind a notice, until that is dismissed.
 * @param {Desk} desk
 */
export function showUnanswered(desk) {
  for (const { key, author, title, sentAt } of unansweredOf(desk)) {
    notice(() => localStorage.removeItem(key)).say(
      "warn",
      el("b", {}, title),
      ["It was sent at ", time(sentAt), ", and may or may not have happened. "],
      [link("Look under Activity", ["activity"], { author }), " before you do it again."],
    );
  }
}

/**
 * Says what came of a write that was cancelled after it had been sent. It only reads.
 * @param {Desk} desk
 * @param {Action} action
 * @param {Sent} sent
 */
export async function findOutcome({ api }, action, { write, values, forget, response }) {
  const { say } = notice();
  const subject = el("b", {}, action.title);
  function sayItHappened() {
    const lost = action.secret && " Its secret is lost, so remove it and make another.";
    say(
      "warn",
      subject,
      "It happened: the server had it before you cancelled. ",
      action.done,
      lost,
    );
    refresh();
  }
  function settle() {
    forget();
    api.forget(write);
  }

  say("warn", subject, "It will not be sent again. Finding out whether it happened…");
  const failure = await response?.then(
    () => null,
    (problem) => problem,
  );
  if (api.isSignedOut) return;
  const { happened } = action;
  if (!failure || !isUndecided(failure) || !happened) {
    settle();
    if (!failure) sayItHappened();
    else if (!isUndecided(failure)) say("good", subject, "It did not happen. ", failure.message);
    else say("warn", subject, "It may or may not have happened. It is safe to do it again.");
    return;
  }
  for (let misses = 0; misses < CHECKS_FOR_A_LATE_ARRIVAL; await pause(CHECK_EVERY_MS)) {
    const found = !api.isSignedOut && (await happened(values).then(Boolean, () => null));
    if (api.isSignedOut) return;
    if (found === null) continue;
    settle();
    if (found) return sayItHappened();
    if (misses === 0) say("good", subject, "It did not happen, and will not be sent again.");
    misses += 1;
  }
}
