// One ended round: what happened, its proof, and the way to complain.

import { drawCards } from "../shared/cards.js";
import { el, show, words } from "../shared/dom.js";
import { figure } from "../shared/money.js";
import { showdown } from "../shared/red-carpet.js";
import { checkRound } from "./check.js";
import { alertLine, button, form, oneAtATime, openDialog } from "./parts.js";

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

function dispute(room, url) {
  const [alert, body] = [alertLine(), el("div", { role: "status" })];
  const run = oneAtATime(body, alert);
  const complaint = el("textarea", { rows: 3, maxlength: 2000 });
  async function send() {
    if (!complaint.value.trim()) throw new Error("Say what went wrong.");
    const { id, status } = await room.api.post(`${url}/disputes`, {
      complaint: complaint.value.trim(),
    });
    fields.remove();
    show(body, el("p", {}, `Dispute ${id} is ${status}. The casino will look into it.`));
  }
  const fields = form(
    () => run(send),
    el("label", {}, "What went wrong? Leave out personal details.", complaint),
    el("button", {}, "Open a dispute"),
  );
  return el("details", {}, el("summary", {}, "Dispute this round"), fields, body, alert);
}

export function openRound(room, number) {
  const [alert, body] = [alertLine(), el("div", { class: "record" }, "Loading…")];
  const url = `${room.url}/rounds/${number}`;
  openDialog(`Round ${number}`, body, alert);
  oneAtATime(
    body,
    alert,
  )(async () => {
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
    show(
      body,
      el("p", { class: "quiet" }, `Ended ${new Date(record.ended_at).toLocaleString()}`),
      record.void && el("p", {}, `Voided: ${record.void.reason}`),
      record.cards && drawCards(record.cards),
      results(record, room.view, name),
      proof(room, number, record, steps),
      record.hands?.length > 0 &&
        el(
          "details",
          {},
          el("summary", {}, "Hands"),
          record.hands.map((hand) => [el("h3", {}, `Hand ${hand.number}`), showdown(hand, name)]),
        ),
      seeds(record),
      played && dispute(room, url),
    );
  });
}
