// One table, live, with an operator's controls or a croupier's card entry.

import { path } from "../../shared/api.js";
import { el, show, words } from "../../shared/dom.js";
import { figure } from "../../shared/money.js";
import { follow } from "../../shared/stream.js";
import { drawTable } from "../../shared/table.js";
import { link, playerLink, roundLink } from "../links.js";
import * as parts from "../parts.js";
import { cardEntry } from "./card-entry.js";
import { roundColumns } from "./round-list.js";
import { tableControls } from "./table-controls.js";

const { badge, panel, quiet, row, stack } = parts;

/** A place that is drawn again only when what it shows has changed, and so keeps its focus. */
function part(pick, draw) {
  const element = stack();
  let drawn;
  function update(view) {
    const picked = JSON.stringify(pick(view));
    if (picked !== drawn) show(element, draw(view));
    drawn = picked;
  }
  return { element, update };
}

function seats(view) {
  const layout = [
    ["Seat", (seat) => seat.seat],
    ["Player", (seat) => playerLink(seat.player)],
    ["Nickname", (seat) => el("bdi", {}, seat.name), "long"],
    [`Stack, ${view.currency}`, (seat) => figure(seat.stack, view), "number"],
  ];
  return panel("Seats", parts.grid(layout, view.seats, "Nobody is seated."));
}

function standing(desk, { id, status, pending, round }) {
  return row(
    badge(status),
    pending && badge("paused", `${words(pending.status)} on new terms after this round`),
    round &&
      el("span", {}, "Round ", desk.may("read") ? roundLink(id, round.number) : round.number),
    round && el("span", {}, words(round.phase)),
  );
}

function recentRounds(desk, id) {
  const place = stack();
  let [wanted, busy] = [undefined, false];
  async function update(view) {
    const last = view.last_round?.number ?? 0;
    if (last === wanted) return;
    wanted = last;
    if (busy) return;
    busy = true;
    for (let asked; asked !== wanted;) {
      asked = wanted;
      const draw = ({ items }) => parts.grid(roundColumns(desk), items, "No round has ended.");
      const url = path`/v1/tables/${id}/rounds`;
      show(place, await desk.api.get(url, { limit: 8 }).then(draw, parts.problemNote));
    }
    busy = false;
  }
  const all = row(link("Search this table's rounds", ["rounds"], { table: id }));
  return { element: panel("Latest rounds", place, all), update };
}

function settings(view) {
  const told = (name, value) => {
    if (/^(m..)_(bet|buy_in)$|^stake$/.test(name)) return figure(value, view);
    if (value && typeof value === "object") return Object.values(value).join(", ");
    return String(value ?? "–");
  };
  const pairs = Object.entries(view.settings).map(([name, value]) => [name, told(name, value)]);
  return el("details", { class: "panel" }, el("summary", {}, "Settings"), parts.facts(...pairs));
}

function countdown(api, current, signal) {
  const element = el("span", { role: "timer" });
  const timer = setInterval(() => {
    const deadline = current().round?.deadline;
    const left = Math.max(0, Math.ceil((Date.parse(deadline) - api.now()) / 1000));
    show(element, deadline && `${left} s left`);
  }, 250);
  signal.addEventListener("abort", () => clearInterval(timer));
  return element;
}

export async function tableView(desk, { ids: [id], signal }) {
  let view = await desk.api.table(id);
  signal.throwIfAborted();
  const [connection, problems] = [el("span", {}), el("div", { class: "problems" })];
  function take({ table }) {
    view = table;
    for (const each of [state, felt, controls, ...side, rounds]) each?.update(view);
  }
  // Answers and the stream overtake each other. Only a connection's first view, which has no
  // cause, may go back: the table does so after a restore.
  const answered = (update) => update.version >= view.version && take(update);
  const streamed = (update) => (update.cause ? answered(update) : take(update));
  const brief = (v) => [v.status, v.pending?.status, v.round?.number];
  const state = part(
    (v) => [brief(v), v.round?.phase],
    (v) => standing(desk, v),
  );
  const felt = part((v) => v.version, drawTable);
  const controls = desk.may("operate")
    ? part(
        (v) => [v.status, v.pending?.status, !v.round],
        () => tableControls(desk, () => view, answered, problems, signal),
      )
    : null;
  const side = desk.may("deal")
    ? [cardEntry(desk, answered, signal)]
    : [part((v) => v.seats, seats), part((v) => v.settings, settings)];
  const rounds = desk.may("read") ? recentRounds(desk, id) : null;
  take({ table: view });
  const onStatus = (status, problem) =>
    show(connection, badge(status), problem && quiet(problem.message));
  signal.addEventListener("abort", follow(desk.api, id, { onUpdate: streamed, onStatus }));
  return [
    parts.heading(`Table ${id}`, connection, controls?.element),
    row(
      state.element,
      countdown(desk.api, () => view, signal),
    ),
    problems,
    parts.columns(
      felt.element,
      side.map((each) => each.element),
    ),
    rounds?.element,
  ];
}
