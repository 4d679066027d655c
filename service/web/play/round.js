// One ended round: what happened, its proof, and the way to complain.

import { drawCards } from "../shared/cards.js";
import { el, show, words } from "../shared/dom.js";
import { download } from "../shared/download.js";
import { figure, signed } from "../shared/money.js";
import { showdown } from "../shared/red-carpet.js";
import { checkRound } from "./check.js";
import { disputeForm } from "./disputes.js";
import { alertLine, button, oneAtATime, openLoading } from "./parts.js";

const MARKS = { passed: "✓", failed: "✗", skipped: "–" };

function results(record, unit, name) {
  const cells = (tag, ...values) =>
    el(
      "tr",
      {},
      values.map((value) => el(tag, {}, value)),
    );
  const row = ({ seat, outcome, staked, returned }) =>
    cells("td", name(seat), words(outcome), figure(staked, unit), figure(returned, unit));
  const head = cells("th", "Player", "Result", "Staked", "Returned");
  return record.results.length > 0 && el("table", {}, head, record.results.map(row));
}

function seeds({ commitment, server_seed, client_seeds }) {
  const pair = (name, value) => [el("dt", {}, name), el("dd", {}, el("code", {}, value || "none"))];
  return el(
    "details",
    {},
    el("summary", {}, "Seeds"),
    el(
      "dl",
      {},
      pair("Commitment", commitment),
      pair("Server seed", server_seed),
      pair("Client seeds", client_seeds.join(", ")),
    ),
  );
}

function proof(room, number, record, steps) {
  const [outcome, alert] = [el("div", { class: "proof", role: "status" }), alertLine()];
  const element = el("section", {});
  const line = ({ status, text }) =>
    el(
      "li",
      { class: status },
      el("span", { role: "img", "aria-label": status }, MARKS[status]),
      text,
    );
  async function check() {
    const events = steps.flatMap((step) => step.events);
    const checks = await checkRound(
      `${room.view.id}/${number}`,
      record,
      events,
      room.witness.of(number),
    );
    const status = ["failed", "passed", "skipped"].find((s) => checks.some((c) => c.status === s));
    const title = {
      failed: "This round does not check out.",
      passed: "This round checks out.",
      skipped: "This round cannot be checked.",
    }[status];
    show(outcome, el("h3", { class: status }, title), el("ul", {}, checks.map(line)));
  }
  const run = oneAtATime(element, alert);
  return show(
    element,
    button("Check this round", () => run(check), { class: "primary" }),
    outcome,
    alert,
  );
}

function receipt(room, url, number) {
  const [element, alert] = [el("section"), alertLine()];
  const run = oneAtATime(element, alert);
  const name = `${room.view.id}-${number}.receipt.json`;
  const save = () => run(() => download(room.api, `${url}/receipt`, name));
  const about = "The casino's signature on your result. Keep it as proof.";
  return show(element, button("Save receipt", save), el("small", { class: "quiet" }, about), alert);
}

async function details(room, number) {
  const url = `${room.url}/rounds/${number}`;
  const [record, steps] = await Promise.all([
    room.api.get(url),
    room.api.all(`${url}/replay`, { limit: 100 }),
  ]);
  // Seats change hands, so names come from the last view that still had the round's bets.
  const then = (steps.findLast(({ table }) => table.round?.number === number) ?? steps[0]).table;
  const seated = [...steps.at(-1).table.seats, ...then.seats];
  const name = (seat) =>
    el("bdi", {}, seated.findLast((s) => s.seat === seat)?.name ?? `Seat ${seat}`);
  const played = record.results.some(({ seat }) => seat === then.you?.seat);
  // Someone whose bet came too late has no result, and the most reason to complain.
  const sat = steps.some(({ table }) => table.you);
  const adjustment = ({ amount, reason }) =>
    el("p", {}, `Your wallet was adjusted by ${signed(amount, room.view)}: `, el("bdi", {}, reason));
  return el(
    "div",
    { class: "record" },
    el("p", { class: "quiet" }, `Ended ${new Date(record.ended_at).toLocaleString()}`),
    record.void && el("p", {}, `Voided: ${record.void.reason}`),
    record.cards && drawCards(record.cards),
    results(record, room.view, name),
    record.adjustments?.map(adjustment),
    proof(room, number, record, steps),
    played && receipt(room, url, number),
    record.hands?.length > 0 &&
      el(
        "details",
        {},
        el("summary", {}, "Hands"),
        record.hands.map((hand) => [el("h3", {}, `Hand ${hand.number}`), showdown(hand, name)]),
      ),
    seeds(record),
    sat && disputeForm(room, url),
  );
}

export const openRound = (room, number) =>
  openLoading(`Round ${number}`, () => details(room, number));
