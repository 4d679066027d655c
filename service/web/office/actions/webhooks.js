// Adds and deletes webhooks, and sends their messages again.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { post } from "../client.js";
import { confirm } from "../dialogs.js";
import { FieldError } from "../field-errors.js";
import { field, input } from "../forms.js";
import { go } from "../links.js";
import { caution, code } from "../parts.js";
import { showSecret } from "../secret.js";
import { days, zone } from "../zones.js";

/** @import { Desk, Values } from "../types.js" */

/**
 * @typedef {object} Webhook
 * @property {string} id
 * @property {string} url
 * @property {string[]} events
 * @property {string} created_at
 * @property {DeliveryState} delivery
 *
 * @typedef {object} DeliveryState
 * @property {string} status
 * @property {boolean} paused
 * @property {number} behind
 * @property {number} delivered
 * @property {number} retrying
 * @property {number} failed
 * @property {string | null} last_delivered_at
 * @property {string | null} last_error
 */

const USUAL_EVENTS = [
  "round.settled",
  "round.voided",
  "seat.cashed_out",
  "dispute.opened",
  "dispute.resolved",
  "report.finished",
  "report.failed",
];
const OPT_IN_EVENTS = [
  "bet.placed",
  "bet.raised",
  "bet.withdrawn",
  "bet.refunded",
  "wallet.deposited",
  "wallet.withdrawn",
  "limit.set",
  "player.excluded",
  "transfer.parked",
];
const EVENTS = [...USUAL_EVENTS, ...OPT_IN_EVENTS];

/** @param {string} id */
const urlOf = (id) => path`/v1/webhooks/${id}`;

/** @param {string} type */
const choice = (type) =>
  el("label", {}, input(type, { type: "checkbox", checked: USUAL_EVENTS.includes(type) }), type);

/** @param {Values} values */
function creationRequest({ url, ...chosen }) {
  const events = EVENTS.filter((type) => type in chosen);
  if (!events.length) throw new FieldError("events", "Choose at least one.");
  return post("/v1/webhooks", { url, events });
}

/**
 * @param {Desk} desk
 * @param {Webhook[]} known
 */
export function askForWebhook(desk, known) {
  const ids = new Set(known.map((webhook) => webhook.id));
  const address = input("url", { type: "url", required: true, placeholder: "https://" });
  confirm(desk, {
    title: "New webhook",
    fields: [
      field("Address", address, "It stays in the log for good, so put no secret in it."),
      el(
        "fieldset",
        { name: "events", class: "choices" },
        el("legend", {}, "Events to send"),
        EVENTS.map(choice),
      ),
    ],
    verb: "Create the webhook",
    secret: true,
    write: creationRequest,
    happened: async ({ url }) =>
      (await desk.api.all("/v1/webhooks")).some((each) => each.url === url && !ids.has(each.id)),
    done: "The webhook was created.",
    onDone: ({ secret }) => showSecret("The webhook's secret", "Signing secret", secret),
  });
}

/**
 * @param {Desk} desk
 * @param {Webhook} webhook
 */
export function askToDelete(desk, { id, url, delivery }) {
  const isBehind = delivery.behind > 0 || delivery.retrying > 0;
  confirm(desk, {
    title: "Delete this webhook?",
    effect: [
      el("p", {}, "Nothing more is sent to ", code(url), "."),
      isBehind && caution("Messages that it has not had yet are never sent."),
    ],
    verb: "Delete the webhook",
    danger: true,
    write: () => ({ method: "DELETE", url: urlOf(id) }),
    happened: async () => !(await desk.api.find(urlOf(id))),
    done: "The webhook was deleted.",
    onDone: () => go(["webhooks"]),
  });
}

/**
 * @param {Desk} desk
 * @param {Webhook} webhook
 */
export function askToResume(desk, { id }) {
  confirm(desk, {
    title: "Resume this webhook?",
    effect: el("p", {}, "It goes on from where it stopped."),
    verb: "Resume the webhook",
    write: () => post(`${urlOf(id)}/resumptions`),
    done: "The webhook will resume.",
  });
}

/**
 * @param {Desk} desk
 * @param {Webhook} webhook
 * @param {string} [message] Without it: those that failed, or all from a day on.
 */
export function askToRedeliver(desk, { id }, message) {
  const hint = `In ${zone()}. Leave it empty to send only those that failed or are being retried.`;
  confirm(desk, {
    title: message ? "Send this message again?" : "Send messages again?",
    effect: el("p", {}, "A message keeps its id, so the receiver can tell a repeat."),
    fields: !message && field("Everything from this day on", input("from", { type: "date" }), hint),
    verb: "Queue for sending",
    write: ({ from }) => post(`${urlOf(id)}/redeliveries`, { message, from: days(from).from }),
    done: "It is queued for sending.",
  });
}
