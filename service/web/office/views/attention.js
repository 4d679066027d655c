// Finds what waits for a member of staff, or has gone wrong.

import { Api } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { href } from "../links.js";
import { count } from "../parts.js";
import { dateAndTime } from "../zones.js";
import { titleOf } from "./reports.js";

/** @import { Webhook } from "../actions/webhooks.js" */
/** @import { Desk, Problem } from "../types.js" */

/**
 * @typedef {object} Item
 * @property {"bad" | "warn"} tone
 * @property {string} title
 * @property {string} detail
 * @property {string} [address]
 *
 * @typedef {object} Report
 * @property {string} id
 * @property {string} kind
 * @property {string} status
 * @property {boolean | null} ok
 * @property {string | null} reason
 * @property {number | null} finding_count
 *
 * @typedef {(desk: Desk) => Promise<Item[]>} Check
 */

const MOST_COUNTED = 100;
const USUAL_TRANSFER_MS = 60_000;
const RECENT_REPORTS_MS = 2 * 86_400_000;

/** @type {(tone: Item["tone"], title: string, detail: string, steps?: string[]) => Item} */
const item = (tone, title, detail, steps) => ({
  tone,
  title,
  detail,
  address: steps && href(steps),
});

/**
 * @param {{items: unknown[], next: string | null}} page
 * @param {string} noun
 */
const counted = ({ items, next }, noun) => `${next ? "At least " : ""}${count(items.length, noun)}`;

/** @type {Check} */
async function readiness() {
  try {
    await new Api().get("/readyz", {}, { retryForMs: 0 });
    return [];
  } catch (error) {
    const { status, message } = /** @type {Problem} */ (error);
    // A proxy may keep the route from the outside.
    return status === 503 ? [item("bad", "The casino is not ready", message)] : [];
  }
}

/** @type {Check} */
async function parkedTransfers({ api }) {
  const page = await api.get("/v1/transfers", { status: "parked", limit: MOST_COUNTED });
  if (!page.items.length) return [];
  return [
    item("bad", counted(page, "parked transfer"), "Players may be owed money.", ["transfers"]),
  ];
}

/** @type {Check} */
async function slowTransfers({ api }) {
  const { items, next } = await api.get("/v1/transfers", {
    status: "pending",
    limit: MOST_COUNTED,
  });
  /** @param {{time: string}} transfer */
  const isSlow = ({ time }) => api.now() - Date.parse(time) > USUAL_TRANSFER_MS;
  const slow = items.filter(isSlow);
  if (!slow.length && !next) return [];
  const title = counted({ items: next ? items : slow, next }, "pending transfer");
  return [item("warn", title, "The operator's wallet is slow to answer.", ["transfers"])];
}

/** @type {Check} */
async function disputes({ api }) {
  // Every page, since a filtered one can be empty although more follow.
  const open = await api.all("/v1/disputes", { status: "open", order: "oldest", limit: 500 });
  if (!open.length) return [];
  const oldest = `The oldest was opened ${dateAndTime(open[0].opened_at)}.`;
  return [item("warn", count(open.length, "open dispute"), oldest, ["disputes"])];
}

/** @type {Check} */
async function webhooks({ api, may }) {
  /** @type {Webhook[]} */
  const all = may("operate") ? await api.all("/v1/webhooks") : [];
  return all
    .filter(({ delivery }) => delivery.status === "failing" || delivery.retrying > 0)
    .map(({ id, url, delivery }) =>
      item("bad", `A webhook is ${delivery.paused ? "paused" : "failing"}`, url, ["webhooks", id]),
    );
}

/** @type {Check} */
async function closes({ api }) {
  const [close] = (await api.get("/v1/closes", { limit: 1 })).items;
  if (!close || close.ok) return [];
  return [item("bad", `Close ${close.number} has findings`, close.findings[0].detail, ["audit"])];
}

/** @type {Check} */
async function witnesses({ api }) {
  /** @type {{error: string | null, witnesses: import("./audit.js").Witness[]}} */
  const log = await api.get("/v1/witnesses");
  const stopped = log.error
    ? [item("bad", "The log is not being signed", log.error, ["audit"])]
    : [];
  const silent = log.witnesses
    .filter(({ state }) => state !== "ok" && state !== "waiting")
    .map(({ name, state, error }) => {
      const tone = state === "fork" ? "bad" : "warn";
      return item(tone, `Witness ${name} is not cosigning`, error ?? "", ["audit"]);
    });
  return [...stopped, ...silent];
}

/** @type {Check} */
async function reports({ api }) {
  const from = new Date(api.now() - RECENT_REPORTS_MS).toISOString();
  /** @type {{items: Report[]}} */
  const { items } = await api.get("/v1/reports", { from, limit: MOST_COUNTED });
  return items
    .filter(({ status, ok }) => status === "failed" || ok === false)
    .map(({ id, kind, status, reason, finding_count: findings }) =>
      status === "failed"
        ? item("warn", "A report failed", `${titleOf(kind)}: ${reason}`, ["reports", id])
        : item("bad", `A report has ${count(findings, "finding")}`, titleOf(kind), ["reports", id]),
    );
}

const CHECKS = {
  "The casino": readiness,
  "Parked transfers": parkedTransfers,
  "Pending transfers": slowTransfers,
  Disputes: disputes,
  Webhooks: webhooks,
  Closes: closes,
  Witnesses: witnesses,
  Reports: reports,
};

/**
 * The worst first. A check that fails is an item too, so that an empty list means all is well.
 * @param {Desk} desk
 */
export async function findAttention(desk) {
  const found = await Promise.all(
    Object.entries(CHECKS).map(([subject, check]) =>
      check(desk).catch((problem) => [
        item("warn", `${subject} could not be checked`, problem.message),
      ]),
    ),
  );
  return found.flat().sort((a, b) => a.tone.localeCompare(b.tone));
}

/** @param {Item[]} items */
export function attentionList(items) {
  if (!items.length) return el("p", { class: "all-clear" }, "Nothing needs attention.");
  /** @param {Item} each */
  const draw = ({ tone, title, detail, address }) =>
    el(
      "li",
      { class: tone },
      el(address ? "a" : "b", { href: address }, title),
      el("small", {}, detail),
    );
  return el("ul", { class: "attention" }, items.map(draw));
}
