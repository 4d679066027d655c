// Modal dialogs. `confirm` shows what an action will do, sends it once, and says what came of it.

import { classes, el, show } from "../shared/dom.js";
import { isOutage, isUndecided } from "./client.js";
import { button, form } from "./forms.js";
import { refresh } from "./links.js";
import { announce } from "./notices.js";
import { findOutcome, keepUnanswered, warningsOfUnanswered } from "./unanswered.js";

/** @import { Sent } from "./unanswered.js" */
/** @import { Content, Desk, Problem, Values, Write } from "./types.js" */

/**
 * @typedef {object} Action
 * @property {string} title A question, such as "Close table main?".
 * @property {Content} [effect] What will happen.
 * @property {() => Promise<Action>} [reread] The action as it is now, if its effect can go stale.
 * @property {Content} [fields]
 * @property {string} verb The button that does it.
 * @property {(values: Values) => Write} write
 * @property {string} done Says that it happened.
 * @property {(values: Values) => Promise<unknown>} [happened] Looks it up, if no response came.
 * @property {(response: any) => void} [onDone] Without it, the view is drawn again.
 * @property {(problem: Problem, values: Values) => Problem} [explain] Rewords a refusal.
 * @property {boolean} [secret] Its response holds a secret, so the server cannot repeat it.
 * @property {boolean} [danger]
 * @property {boolean} [wide]
 */

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * @param {string} title
 * @param {Content} content
 * @param {boolean} [wide]
 * @returns {HTMLDialogElement}
 */
export function openDialog(title, content, wide) {
  const heading = el("h2", { tabindex: -1 }, title);
  const dialog = el("dialog", { "aria-label": title, class: classes(wide && "wide") });
  dialog.addEventListener("close", () => dialog.remove());
  // The second click of a double click must not land on a button that has just appeared.
  dialog.addEventListener("click", (/** @type {MouseEvent} */ event) => {
    const { detail, target } = event;
    if (detail > 1 && target instanceof HTMLButtonElement) event.preventDefault();
  });
  document.body.append(show(dialog, heading, content));
  dialog.showModal();
  // Never the button that acts, or the Enter that opened the dialog could confirm it too.
  (dialog.querySelector("input, select, textarea") ?? heading).focus();
  return dialog;
}

/**
 * A form that sends nothing itself: `review` turns its values into an action to confirm.
 * Cancelling that leads back to the form, as it was filled in.
 * @param {Desk} desk
 * @param {{title: string, fields: Content, wide?: boolean}} page
 * @param {(values: Values) => Promise<Action>} review
 */
export function ask(desk, { title, fields, wide }, review) {
  /** @param {Values} values */
  async function submit(values) {
    const action = await review(values);
    if (dialog.open && (await confirm(desk, action, values))) dialog.close();
  }
  const beside = button("Cancel", () => dialog.close());
  const dialog = openDialog(title, form(fields, "Review…", submit, { beside, draft: false }), wide);
}

/**
 * Resolves when the dialog closes, to whether the action was sent and not refused.
 * @param {Desk} desk
 * @param {Action} action
 * @param {Values} [earlier] Those of the form before. A bad one is then rejected, for it to show.
 * @returns {Promise<boolean>}
 */
export function confirm(desk, action, earlier) {
  const { promise, resolve, reject } = withResolvers();
  const effect = el("div", { class: "stacked" }, action.effect);
  const fields = el("fieldset", { class: "stacked" }, action.fields);
  /** @type {Sent | null} */
  let unanswered = null;

  /** Throws if the effect has changed, as when a colleague acted while the dialog was open. */
  async function requireSameEffect() {
    const now = await action.reread?.().catch((problem) => {
      throw isOutage(problem) ? new Error(`Nothing was sent. ${problem.message}`) : problem;
    });
    if (!now) return;
    const shown = effect.textContent;
    show(effect, now.effect);
    if (effect.textContent === shown) return;
    dialog.querySelector("h2")?.focus(); // or a second Enter would confirm it unread
    throw new Error("Nothing was sent, since this has changed. Read it again before you confirm.");
  }

  /** @param {Values} typed */
  async function submit(typed) {
    if (!unanswered) {
      await requireSameEffect();
      if (!dialog.open) return;
      const values = { ...earlier, ...typed };
      const write = action.write(values);
      unanswered = { write, values, forget: keepUnanswered(desk, action.title) };
    }
    const sent = unanswered;
    fields.disabled = true;
    try {
      sent.response = desk.api.write(sent.write);
      const response = await sent.response;
      if (dialog.open) finish(response);
    } catch (problem) {
      if (dialog.open) fail(/** @type {Problem} */ (problem), sent.values);
    }
  }

  /** @param {unknown} response */
  function finish(response) {
    unanswered?.forget();
    unanswered = null;
    resolve(true);
    dialog.close();
    announce(action.done);
    (action.onDone ?? refresh)(response);
  }

  /**
   * @param {Problem} problem
   * @param {Values} values
   */
  function fail(problem, values) {
    if (isUndecided(problem)) {
      if (action.secret) dialog.close();
      show(dialog.querySelector("form .row button"), "Send it again");
      throw problem;
    }
    unanswered?.forget();
    unanswered = null;
    fields.disabled = false;
    const refusal = action.explain?.(problem, values) ?? problem;
    if (!earlier) throw refusal;
    dialog.close();
    reject(refusal);
  }

  const beside = button("Cancel", () => dialog.close());
  const options = { beside, danger: action.danger, draft: false };
  const parts = [warningsOfUnanswered(desk), action.effect && effect, action.fields && fields];
  const dialog = openDialog(action.title, form(parts, action.verb, submit, options), action.wide);
  dialog.addEventListener("close", () => {
    if (unanswered && !desk.api.isSignedOut) findOutcome(desk, action, unanswered);
    resolve(unanswered !== null);
  });
  return promise;
}

/** `Promise.withResolvers`, which browsers from before 2024 lack. */
function withResolvers() {
  /** @type {(sent: boolean) => void} */
  let resolve = () => {};
  /** @type {(problem: Problem) => void} */
  let reject = () => {};
  /** @type {Promise<boolean>} */
  const promise = new Promise((...settlers) => {
    [resolve, reject] = settlers;
  });
  return { promise, resolve, reject };
}
