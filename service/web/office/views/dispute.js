// One dispute: the complaint, the refused actions that it keeps, its notes and its resolution.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { walletChange } from "../actions/adjustments.js";
import { post } from "../client.js";
import { confirm } from "../dialogs.js";
import { amountInput, amountOf, field, form, select, textarea } from "../forms.js";
import { href, link, playerLink, refresh, roundLink } from "../links.js";
import {
  author,
  caution,
  code,
  columns,
  facts,
  grid,
  heading,
  panel,
  quiet,
  time,
  written,
} from "../parts.js";
import { refusalColumns } from "../replay/accounts.js";
import { moneyOnRound, readStanding } from "./dispute-standing.js";
import { disputeBadge } from "./disputes.js";

const OUTCOMES = [
  ["", "Choose…"],
  ["upheld", "Upheld"],
  ["rejected", "Rejected"],
];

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
  const url = path`/v1/disputes/${dispute.id}/notes`;
  const add = (body) => desk.api.write(post(url, body)).then(refresh);
  return panel(
    "Notes",
    dispute.notes.length ? dispute.notes.map(note) : quiet("No notes."),
    desk.may("dispute") &&
      form([field("Note", textarea("note"), "Only staff can read it.")], "Add note", add),
  );
}

async function resolving(desk, dispute, body) {
  const { api } = desk;
  const [url, unit] = [path`/v1/disputes/${dispute.id}`, desk.unit(dispute.currency)];
  // Read again, since a colleague may have paid on this round since the page was drawn.
  const standing = await readStanding(api, dispute);
  const paid = body.award ? money(body.award, unit) : "nothing";
  const verb = body.outcome === "upheld" ? "Uphold" : "Reject";
  const wallet =
    standing.wallet === "operator"
      ? el("p", {}, "The award is sent to the operator's wallet.")
      : walletChange(standing.available, body.award, unit);
  return {
    title: `${verb} the dispute of ${dispute.player}?`,
    effect: [
      standing.adjusted > 0 &&
        caution(
          `${dispute.player} has already been given ${money(standing.adjusted, unit)} on this round.`,
        ),
      moneyOnRound(standing, unit),
      el("p", {}, `This pays ${dispute.player} `, el("b", {}, paid), ", and cannot be changed."),
      body.award && wallet,
    ],
    reread: () => resolving(desk, dispute, body),
    verb: `${verb} and pay ${paid}`,
    write: () => post(`${url}/resolution`, body),
    happened: async () => {
      const { resolution: given } = await api.get(url);
      return given?.reason === body.reason && (given.award ?? undefined) === body.award;
    },
    done: `The dispute was ${body.outcome}, and ${dispute.player} was paid ${paid}.`,
  };
}

function resolutionForm(desk, dispute) {
  const unit = desk.unit(dispute.currency);
  const award = amountInput("award", { disabled: true });
  const onchange = ({ target }) => (award.disabled = target.value !== "upheld");
  const fields = [
    field("Outcome", select("outcome", OUTCOMES, "", { required: true, onchange })),
    field("Reason", textarea("reason"), "The player can read it."),
    field(`Award in ${unit.currency}`, award, "Leave it empty to pay nothing."),
  ];
  return form(fields, "Resolve…", async ({ outcome, reason, award: typed }) => {
    const body = { outcome, reason, award: typed ? amountOf("award", typed, unit) : undefined };
    await confirm(desk, await resolving(desk, dispute, body), {});
    return false;
  });
}

function resolution(desk, dispute) {
  const given = dispute.resolution;
  if (!given) {
    return desk.may("operate") ? resolutionForm(desk, dispute) : quiet("It waits for an operator.");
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

export async function disputeView(desk, { ids: [id] }) {
  const dispute = await desk.api.get(path`/v1/disputes/${id}`);
  const standing = await readStanding(desk.api, dispute);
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
      [
        panel("Money on this round", moneyOnRound(standing, desk.unit(dispute.currency))),
        panel("Resolution", resolution(desk, dispute)),
      ],
    ),
  ];
}
