// Asks for a report, and lists those that were asked for or made daily.

import { el, words } from "../../shared/dom.js";
import { post } from "../client.js";
import { dayInput, field, form, input, requireDaysInOrder, select, zoneSelect } from "../forms.js";
import { go, link } from "../links.js";
import { badge, heading, pagedGrid, panel, time } from "../parts.js";
import { addDays, dateAndTime, today } from "../zones.js";

const TITLES = {
  revenue: "Gross gaming revenue",
  bets: "Bets",
  player_statement: "Player statement",
  payout_audit: "Payout audit",
  rtp: "Return to player",
  ledger: "Ledger",
  significant_events: "Significant events",
  evidence: "Evidence",
};

export const titleOf = (kind) => TITLES[kind] ?? words(kind);

export function reportBadge({ status, ok, finding_count: count }) {
  if (status !== "done") return badge(status);
  if (!count) return badge("passed", "No findings");
  const findings = `${count} ${count === 1 ? "finding" : "findings"}`;
  return ok ? badge("passed", `${findings}, corrected`) : badge("failed", findings);
}

/** In the report's own zone, where its days begin and end. */
export const periodOf = ({ from, to, time_zone: zone }) => [
  from ? dateAndTime(from, zone) : "The beginning",
  " up to ",
  to ? dateAndTime(to, zone) : "the request",
  el("small", {}, ` in ${zone}`),
];

const LAYOUT = [
  ["Report", (report) => link(titleOf(report.kind), ["reports", report.id])],
  ["Result", reportBadge],
  ["Period", periodOf, "long"],
  ["Only", (report) => [report.table, report.player].filter(Boolean).join(", ") || "–"],
  ["Ordered", (report) => [time(report.requested_at), report.daily && el("small", {}, "Daily")]],
];

async function order(api, { first, last, ...rest }) {
  requireDaysInOrder(first, last);
  const given = Object.entries({ ...rest, from: first, to: last && addDays(last, 1) });
  const body = Object.fromEntries(given.filter(([, value]) => value));
  const { id } = await api.write(post("/v1/reports", body));
  go(["reports", id]);
}

export function reportsView({ api }, { query: { kind, player } }) {
  // A player's statement starts out as all of their history.
  const value = player ? null : today();
  const fields = [
    field("Kind", select("kind", Object.entries(TITLES), kind)),
    field("First day", dayInput("first", value)),
    field("Last day", dayInput("last", value)),
    field("Time zone", zoneSelect("time_zone")),
    field("Only this table", input("table")),
    field("Only this player", input("player", { value: player })),
  ];
  return [
    heading("Reports"),
    panel(
      "New report",
      form(fields, "Ask for it", (values) => order(api, values), { kind: "across" }),
    ),
    panel("All reports", pagedGrid(api, "/v1/reports", {}, LAYOUT, "No reports yet.")),
  ];
}
