// The table's ended rounds, newest first.

import { drawCards } from "../shared/cards.js";
import { el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { alertLine, button, oneAtATime, redraw } from "./parts.js";
import { openRound } from "./round.js";

const PAGE = 10;

function row(room, record) {
  const summary = record.void
    ? "Voided"
    : record.cards
      ? drawCards(record.cards)
      : `Pot ${money(record.pot, room.view)}`;
  const label = [
    el("b", {}, `Round ${record.number}`),
    summary,
    el("span", { class: "go" }, "Details"),
  ];
  return el(
    "li",
    {},
    button(label, () => openRound(room, record.number), { "data-key": record.id }),
  );
}

export function pastRounds(room) {
  const [list, alert] = [el("ol", { class: "rounds" }), alertLine()];
  const element = el("section", { class: "panel" }, el("h2", {}, "History"), list, alert);
  const run = oneAtATime(element, alert);
  let records = [];
  let next = null;

  function draw() {
    const older =
      next &&
      el(
        "li",
        {},
        button("Older rounds", () => run(() => load(next)), { "data-key": "older" }),
      );
    const rows = records.map((record) => row(room, record));
    redraw(
      list,
      rows.length ? rows : el("li", { class: "quiet" }, "No round has ended yet."),
      older,
    );
  }

  async function load(cursor) {
    const page = await room.api.get(`${room.url}/rounds`, { limit: PAGE, cursor });
    if (!cursor && page.items[0]?.number < room.view.last_round?.number) return; // overtaken
    records = cursor ? [...records, ...page.items] : page.items;
    next = page.next;
    draw();
  }

  let newest = null;
  room.watch(({ last_round }) => {
    if (last_round?.number === newest) return;
    newest = last_round?.number;
    load().catch((problem) => alert.replaceChildren(problem.message));
  });
  return element;
}
