// What an operator can do to a table. Whatever may return stakes asks first.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { ask, button, field, input, workButton } from "../forms.js";
import { row } from "../parts.js";

const WHEN =
  "During betting, this voids the round and returns its bets. Later, it waits for the round's end.";
const STOPS = {
  paused: ["Pause", "No round opens until the table is reopened. Players keep their seats."],
  closed: ["Close", "Every player is cashed out. The table can be reopened."],
};

export function tableControls({ api }, current, onUpdate, problems, signal) {
  const { id, status, pending, round } = current();
  const heading = pending?.status ?? status;
  const change = async (to) =>
    onUpdate(await api.request("PATCH", path`/v1/tables/${id}`, { body: { status: to } }));

  function stop(to) {
    const [verb, effect] = STOPS[to];
    const text = [el("p", {}, effect), el("p", {}, WHEN)];
    return button(verb, () =>
      ask(signal, `${verb} table ${id}?`, text, `${verb} the table`, () => change(to), {
        danger: true,
      }),
    );
  }

  // The round is named in the dialog, so the next one cannot be voided in its place.
  function askToVoid() {
    const { number } = current().round;
    const reason = field("Reason", input("reason", { required: true }), "The players see it.");
    const send = async (body) =>
      onUpdate(await api.post(path`/v1/tables/${id}/rounds/${number}/void`, body));
    const fields = [el("p", {}, "Every stake goes back. This cannot be undone."), reason];
    ask(signal, `Void round ${id}/${number}?`, fields, "Void the round", send, { danger: true });
  }

  return row(
    heading === "open" ? stop("paused") : workButton("Reopen", problems, () => change("open")),
    heading !== "closed" && stop("closed"),
    round && button("Void round", askToVoid),
  );
}
