// The first page: the day's revenue, what needs attention, and the busiest tables.

import { el, show } from "../../shared/dom.js";
import { link, tableLink } from "../links.js";
import * as parts from "../parts.js";
import { attentionList, findAttention } from "./attention.js";
import { playerSearch } from "./player.js";
import { dayInWords, revenueBoard } from "./revenue.js";

/** @import { Address, Column, Desk } from "../types.js" */
/** @typedef {{id: string, status: string, seats_taken: number, settings: {seats: number}}} Listed */

const { panel, panelWith } = parts;

const READ_EVERY_MS = 15_000;
const TABLES_SHOWN = 5;

/** @type {Column<Listed>[]} */
const TABLE_COLUMNS = [
  ["Table", (table) => tableLink(table.id), "wrap"],
  ["Status", (table) => parts.badge(table.status)],
  ["Seats", (table) => `${table.seats_taken} of ${table.settings.seats}`, "number"],
];

/** @param {Desk} desk */
async function busiestTables({ api }) {
  /** @type {{items: Listed[]}} */
  const { items } = await api.get("/v1/tables", { limit: 500 });
  const inUse = items.filter((table) => table.status !== "closed");
  return inUse.sort((a, b) => b.seats_taken - a.seats_taken).slice(0, TABLES_SHOWN);
}

/**
 * A place that is filled now and every so often. If a reading fails, the last one stays, under
 * the problem.
 * @template T
 * @param {() => Promise<T>} read
 * @param {{element: HTMLElement, update: (response: T) => void}} part
 * @param {AbortSignal} signal
 */
function live(read, { element, update }, signal) {
  const problems = el("div", { class: "problems" }, parts.quiet("Loading…"));
  const step = async () => update(await read());
  step().then(
    () => show(problems),
    (problem) => show(problems, parts.problemNote(problem)),
  );
  parts.poll(signal, READ_EVERY_MS, step, problems);
  return [problems, element];
}

/**
 * @param {Desk} desk
 * @param {Address} address
 */
export function todayView(desk, { query, signal }) {
  const date = el("p", { class: "quiet" });
  async function readRevenue() {
    const { day, time_zone: zone, currencies } = await desk.api.get("/v1/revenue");
    /** @param {{currency: string}} each */
    const isUnknown = ({ currency }) => !desk.decimals.has(currency);
    if (currencies.some(isUnknown)) await desk.readCurrencies();
    show(date, `${dayInWords(day, { dateStyle: "full" })} in ${zone}`);
    return currencies;
  }
  const attention = parts.part(JSON.stringify, attentionList);
  const tables = parts.part(JSON.stringify, (/** @type {Listed[]} */ listed) =>
    parts.grid(TABLE_COLUMNS, listed, "No table is open."),
  );
  const report = link("Report", ["reports"], { kind: "revenue" });
  return [
    parts.heading("Today", date),
    el(
      "div",
      { class: "today" },
      panel(
        "Needs attention",
        live(() => findAttention(desk), attention, signal),
      ),
      panelWith("Stakes and revenue", report, live(readRevenue, revenueBoard(desk, query), signal)),
      parts.stack(
        panel("Find a player", playerSearch()),
        panelWith(
          "Busiest tables",
          link("All", ["tables"]),
          live(() => busiestTables(desk), tables, signal),
        ),
      ),
    ),
  ];
}
