// The table itself, with the player's cards as buttons while some are to be chosen.

import { drawCard } from "../shared/cards.js";
import { el } from "../shared/dom.js";
import { drawTable } from "../shared/table.js";
import { redraw } from "./parts.js";

export const offerOf = (view, type) => view.you?.actions.find((offer) => offer.type === type);

function cardButton(room, card, count) {
  const { chosen } = room;
  function onclick() {
    if (!chosen.delete(card) && chosen.size < count) chosen.add(card);
    room.changed();
  }
  const pressed = chosen.has(card);
  const state = { class: pressed && "chosen", "aria-pressed": String(pressed), "data-key": card };
  return el("button", { type: "button", onclick, ...state }, drawCard(card));
}

export function felt(room) {
  const element = el("div");
  let laid = [];
  let decision;
  room.watch((view) => {
    const select = offerOf(view, "select");
    if (select?.decision !== decision) room.chosen.clear();
    decision = select?.decision;
    const drawOwnCard = select && ((card) => cardButton(room, card, select.count));
    redraw(element, drawTable(view, { drawOwnCard, newcomers: room.newcomers }));
    const board = [...element.querySelectorAll(".board .card")];
    board.forEach((card, place) =>
      card.classList.toggle("dealt", card.dataset.card !== laid[place]),
    );
    laid = board.map((card) => card.dataset.card);
  });
  return element;
}
