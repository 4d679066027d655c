// One dispute: the complaint, the refused actions that it keeps, its notes and its resolution.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { amountOf, ask, field, form, input, select, textarea } from "../forms.js";
import { href, link, playerLink, refresh, roundLink } from "../links.js";
import { code, columns, facts, grid, heading, panel, quiet, time, written } from "../parts.js";
import { refusalColumns } from "../replay/accounts.js";
import { disputeBadge } from "./disputes.js";

const OUTCOMES = [
  ["", "Choose…"],
  ["upheld", "Upheld"],
  ["rejected", "Rejected"],
];

const author = ({ id, role }) => [el("bdi", {}, id), ` (${role})`];

function complaint(dispute) {
  return panel(
    "Complaint",
    written(dispute.complaint),
    facts(
      ["Player", playerLink(dispute.player)],
      ["Round", roundLink(...dispute.round.split("/"))],
      ["Opened", [time(dispute.opened_at), " by ", author(dispute.opened_by)]],
      ["Id", code(dispute.id)],
    ),
  );
}

function notes(desk, dispute) {
  const note = (each) =>
    el("div", {}, quiet(time(each.time), ", ", author(each.author)), written(each.note));
  const add = (body) => desk.api.post(path`/v1/disputes/${dispute.id}/notes`, body).then(refresh);
  return panel(
    "Notes",
    dispute.notes.length ? dispute.notes.map(note) : quiet("No notes."),
    desk.may("dispute") &&
      form([field("Note", textarea("note"), "Only staff can read it.")], "Add note", add),
  );
}

function resolutionForm(desk, dispute, signal) {
  const unit = desk.unit(dispute.currency);
  const award = input("award", { inputmode: "decimal", disabled: true });
  const onchange = ({ target }) => (award.disabled = target.value !== "upheld");
  const fields = [
    field("Outcome", select("outcome", OUTCOMES, "", { required: true, onchange })),
    field("Reason", textarea("reason"), "The player can read it."),
    field(`Award in ${unit.currency}`, award, "Leave it empty to pay nothing."),
  ];
  return form(fields, "Resolve…", ({ outcome, reason, award: typed }) => {
    const body = { outcome, reason, award: typed ? amountOf("Award", typed, unit) : undefined };
    const paid = body.award ? money(body.award, unit) : "nothing";
    const verb = outcome === "upheld" ? "Uphold" : "Reject";
    const effect = el(
      "p",
      {},
      `This pays ${dispute.player} `,
      el("b", {}, paid),
      ", and cannot be changed.",
    );
    const send = () =>
      desk.api.post(path`/v1/disputes/${dispute.id}/resolution`, body).then(refresh);
    ask(signal, `${verb} the dispute?`, effect, `${verb} and pay ${paid}`, send);
  });
}

function resolution(desk, dispute, signal) {
  const given = dispute.resolution;
  if (!given) {
    return desk.may("operate")
      ? resolutionForm(desk, dispute, signal)
      : quiet("It waits for an operator.");
  }
  return [
    written(given.reason),
    facts(
      ["Outcome", disputeBadge(dispute)],
      ["Award", given.award ? money(given.award, desk.unit(dispute.currency)) : "None"],
      ["Reference", given.reference && code(given.reference)],
      ["Resolved", [time(given.time), " by ", author(given.author)]],
    ),
  ];
}

export async function disputeView(desk, { ids: [id], signal }) {
  const dispute = await desk.api.get(path`/v1/disputes/${id}`);
  const round = ["rounds", ...dispute.round.split("/")];
  const layout = refusalColumns(desk.unit(dispute.currency), (refusal, text) =>
    link(text, round, { at: refusal.request_id }),
  );
  const replay = el("a", { class: "button", href: href(round) }, "Replay the round");
  return [
    heading(`Dispute on ${dispute.round}`, disputeBadge(dispute), replay),
    columns(
      [
        complaint(dispute),
        panel(
          "Refused actions",
          grid(layout, dispute.refusals, "None of this player's actions was refused."),
        ),
        notes(desk, dispute),
      ],
      panel("Resolution", resolution(desk, dispute, signal)),
    ),
  ];
}
