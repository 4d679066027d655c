// What the independent auditor says of a round.

import { el, show, words } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { badge, facts, grid, later, panel, quiet } from "../parts.js";

const BASES = {
  certain: "Certain",
  if_stood: "Had the seat stood",
  if_betting_closed: "Had betting closed then",
  seed_kept: "The seed was not revealed",
  cards_not_dealt: "The cards were not dealt",
  match_unfinished: "The match was unfinished",
};

function finding({ code, detail, seat, player, expected, paid, corrected }, unit) {
  return el(
    "div",
    { class: corrected ? null : "problem" },
    el("p", {}, el("b", {}, words(code)), corrected && [" ", badge("done", "Corrected")]),
    el("p", {}, detail),
    facts(
      ["Seat", seat],
      ["Player", player],
      expected != null && ["Expected", money(expected, unit)],
      paid != null && ["Paid", money(paid, unit)],
    ),
  );
}

function forgone(results, unit) {
  const layout = [
    ["Player", (each) => each.player],
    ["Staked", (each) => money(each.staked, unit), "number"],
    [
      "Returned",
      (each) => (each.returned === null ? "Unknown" : money(each.returned, unit)),
      "number",
    ],
    ["Basis", (each) => BASES[each.basis] ?? words(each.basis), "long"],
  ];
  return [quiet("Without the void, it would have paid:"), grid(layout, results, "Nothing.")];
}

function clean(round) {
  if (!round.ended_at) return "No findings so far. Its cards are checked when it has ended.";
  if (round.server_seed) return "No findings in its cards, actions, timing, payouts or hash chain.";
  return "No findings in its actions, timing, payouts or hash chain. No seed can prove its cards.";
}

function summary({ ok, findings }) {
  if (!ok) return badge("failed", "Audit failed");
  return badge("passed", findings.length ? "Audit: corrected" : "Audit passed");
}

/** A badge for the heading, and a panel with the reasons. */
export function verdict(api, url, round, unit) {
  const place = el("span", {});
  async function draw() {
    const audit = await api.get(`${url}/audit`);
    if (round.ended_at || !audit.ok) show(place, summary(audit));
    return [
      audit.findings.length
        ? audit.findings.map((each) => finding(each, unit))
        : el("p", {}, clean(round)),
      audit.would_have_paid && forgone(audit.would_have_paid, unit),
    ];
  }
  return { badge: place, panel: panel("Audit", later(draw, "Auditing…")) };
}
