// What stands beside a replay: the money moved, the adjustments and the refused actions.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { figure, money } from "../../shared/money.js";
import { scoreSheet } from "../../shared/score-sheet.js";
import { TRANSFER_COLUMN } from "../actions/transfers.js";
import { link, playerLink } from "../links.js";
import { badge, code, facts, gain, grid, pagedGrid, panel, time, written } from "../parts.js";
import { movement } from "../views/ledger.js";
import { wall } from "../zones.js";
import { attempt, margin, walletAnswer } from "./wording.js";

/** `pointer(refusal, text)` makes the way to a refusal's place in the replay. */
export const refusalColumns = (unit, pointer) => [
  ["Time", (refusal) => pointer(refusal, wall(refusal.time).exact)],
  ["Player", (refusal) => refusal.player],
  ["Asked to", (refusal) => attempt(refusal.action, unit)],
  [
    "Answer",
    ({ code: reason, time: at, deadline, wallet }) => [
      code(reason),
      deadline && el("small", {}, margin(at, deadline)),
      wallet && el("small", {}, walletAnswer(wallet)),
    ],
    "long",
  ],
];

function postings(api, round, unit) {
  const layout = [
    ["Time", (entry) => wall(entry.time).exact],
    ["Player", (entry) => entry.player],
    ["Movement", (entry) => movement(entry, unit), "long"],
    ["Amount", (entry) => money(entry.amount, unit), "number"],
  ];
  const to = round.ended_at && new Date(Date.parse(round.ended_at) + 1).toISOString();
  const query = { from: round.opened_at, to, limit: 200 };
  const own = (entry) => entry.round === round.number;
  const list = pagedGrid(api, path`/v1/tables/${round.table}/ledger`, query, layout, "None.", own);
  return el("details", { open: !round.ended_at }, el("summary", {}, "Every posting"), list);
}

export function moneyMoved(api, round, unit) {
  const layout = [
    ["Seat", (result) => result.seat],
    ["Player", (result) => playerLink(result.player)],
    ["Outcome", (result) => badge(result.outcome)],
    ["Staked", (result) => figure(result.staked, unit), "number"],
    ["Returned", (result) => figure(result.returned, unit), "number"],
    [`Net, ${unit.currency}`, (result) => gain(result.returned - result.staked, unit), "number"],
  ];
  const house = round.results.reduce((sum, result) => sum + result.staked - result.returned, 0);
  return panel(
    "Money moved",
    grid(layout, round.results, round.ended_at ? "Nobody had a stake." : "Nothing is paid yet."),
    round.results.length > 0 &&
      facts(
        round.pot > 0 && ["Pot", money(round.pot, unit)],
        round.pot > 0 && ["Rake", money(round.rake, unit)],
        ["The house's result", [gain(house, unit), ` ${unit.currency}`]],
      ),
    postings(api, round, unit),
  );
}

export function scores(round, unit) {
  const playerAt = (seat) => round.results.find((result) => result.seat === seat)?.player;
  const name = (seat) => [`Seat ${seat} `, el("small", {}, playerAt(seat))];
  const sheet = el("div", { class: "sheet", tabindex: 0 }, scoreSheet(round, name, unit));
  return panel("Score sheet", sheet);
}

export function walletTransfers(api, url, unit) {
  const outcome = ({ response, reason }) => [
    response && walletAnswer(response),
    reason && ["Marked as settled:", written(reason)],
  ];
  const layout = [
    ["Time", (transfer) => wall(transfer.time).exact],
    ["Player", (transfer) => playerLink(transfer.player)],
    TRANSFER_COLUMN,
    ["Amount", ({ amount }) => (amount ? money(amount, unit) : "–"), "number"],
    ["Status", (transfer) => badge(transfer.status)],
    ["Outcome", outcome, "long"],
  ];
  return panel("Wallet transfers", pagedGrid(api, `${url}/transfers`, {}, layout, "None."));
}

export function adjustments(desk, round) {
  const source = (made) =>
    made.dispute ? link("Dispute's award", ["disputes", made.dispute]) : made.reference;
  const layout = [
    ["Booked", (made) => time(made.time)],
    ["Player", (made) => playerLink(made.player)],
    [
      "Amount",
      (made) => [gain(made.amount, desk.unit(made.currency)), ` ${made.currency}`],
      "number",
    ],
    ["Reason", (made) => [written(made.reason), el("small", {}, source(made))], "long"],
  ];
  return panel("Adjustments", grid(layout, round.adjustments ?? [], "None."));
}
