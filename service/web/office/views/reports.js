// Asks for a report, and lists those that were asked for or made daily.

import { el, words } from "../../shared/dom.js";
import { field, form, input, select, zoneSelect } from "../forms.js";
import { go, link } from "../links.js";
import { badge, heading, pagedGrid, panel, time } from "../parts.js";
import { addDays, today } from "../zones.js";

export const TITLES = {
  payout_audit: "Payout audit",
  rtp: "Return to player",
  ledger: "Ledger",
  significant_events: "Significant events",
  evidence: "Evidence",
};

export function reportBadge({ status, ok, finding_count: count }) {
  if (status !== "done") return badge(status);
  if (!count) return badge("passed", "No findings");
  const findings = `${count} ${count === 1 ? "finding" : "findings"}`;
  return ok ? badge("passed", `${findings}, corrected`) : badge("failed", findings);
}

export const periodOf = ({ from, to }) => [
  from ? time(from) : "The beginning",
  " up to ",
  to ? time(to) : "the request",
];

const LAYOUT = [
  ["Report", (report) => link(TITLES[report.kind] ?? words(report.kind), ["reports", report.id])],
  ["Result", reportBadge],
  ["Period", periodOf],
  ["Only", (report) => [report.table, report.player].filter(Boolean).join(", ") || "–"],
  ["Ordered", (report) => [time(report.requested_at), report.daily && el("small", {}, "Daily")]],
];

async function order(api, { first, last, ...rest }) {
  if (first && last && last < first) throw new Error("The last day is before the first.");
  const given = Object.entries({ ...rest, from: first, to: last && addDays(last, 1) });
  const { id } = await api.post(
    "/v1/reports",
    Object.fromEntries(given.filter(([, value]) => value)),
  );
  go(["reports", id], { zone: rest.time_zone });
}

export function reportsView({ api }) {
  const day = (name) => input(name, { type: "date", value: today(), max: "9999-12-30" });
  const fields = [
    field("Kind", select("kind", Object.entries(TITLES))),
    field("First day", day("first")),
    field("Last day", day("last")),
    field("Time zone", zoneSelect("time_zone")),
    field("Only this table", input("table")),
    field("Only this player", input("player")),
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
