// What an operator can do to a table. Each asks first, and shows the money that it will move.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { stakeOf } from "../../shared/seats.js";
import { post } from "../client.js";
import { ask, confirm } from "../dialogs.js";
import { button, field, input } from "../forms.js";
import { link } from "../links.js";
import { caution, facts, grid, quiet, row } from "../parts.js";
import * as settings from "../table-settings.js";

const STATUSES = {
  open: ["Reopen", "Players can bet again."],
  paused: ["Pause", "No round opens until the table is reopened. Players keep their seats."],
  closed: ["Close", "Every player is cashed out. The table can be reopened."],
};

const termsOf = (table) => table.pending ?? table;
const waitsForRound = ({ round }) => Boolean(round) && round.phase !== "betting";

/** What each seat gets, by `amountOf(seat)`. Seats that get nothing are left out. */
function payments(table, title, amountOf) {
  const layout = [
    ["Seat", (seat) => seat.seat],
    ["Player", (seat) => seat.player],
    [title, (seat) => money(amountOf(seat), table), "number"],
  ];
  const paid = table.seats.filter(amountOf);
  return paid.length > 0 && grid(layout, paid);
}

const refunds = (table) => payments(table, "Stake returned", ({ seat }) => stakeOf(table, seat));

function effectOfChange(table, status) {
  const { round } = table;
  const waits = waitsForRound(table);
  const returned = (seat) => seat.stack + (waits ? 0 : stakeOf(table, seat.seat));
  const cashOuts = payments(
    table,
    waits ? "To the wallet, with any winnings" : "To the wallet",
    returned,
  );
  return [
    waits && el("p", {}, `Round ${round.number} is played out first.`),
    round && !waits && el("p", {}, `Round ${round.number} is voided, and any bets go back.`),
    status === "closed" ? cashOuts : !waits && refunds(table),
    quiet("That is as the table stands now. Any copies of it follow."),
  ];
}

export function tableControls(desk, current, onUpdate) {
  const { id, copy_of: original, round } = current();
  const url = path`/v1/tables/${id}`;
  const heading = termsOf(current()).status;

  function askForStatus(status) {
    const [verb, effect] = STATUSES[status];
    const when = waitsForRound(current()) ? "after this round" : "now";
    confirm(desk, {
      title: `${verb} table ${id}?`,
      effect: [el("p", {}, effect), effectOfChange(current(), status)],
      verb: `${verb} the table`,
      danger: status !== "open",
      write: () => ({ method: "PATCH", url, body: { status } }),
      happened: async () => termsOf(await desk.api.get(url)).status === status,
      done: `Table ${id} is ${status} ${when}.`,
      onDone: onUpdate,
    });
  }

  function askForSettings() {
    const before = termsOf(current()).settings;
    const fields = settings.settingFields(before, current());
    ask(desk, { title: `Settings of ${id}`, fields, wide: true }, async (values) => {
      const table = current();
      const after = settings.readSettings(values, table);
      const changes = settings.describeChanges(before, after, table);
      if (!changes.length) throw new Error("No setting was changed.");
      const body = { settings: settings.changedSettings(before, after) };
      return {
        title: `Change the settings of ${id}?`,
        effect: [facts(...changes), effectOfChange(table)],
        verb: "Change the settings",
        write: () => ({ method: "PATCH", url, body }),
        explain: (problem) => settings.explainSettings(problem, table),
        happened: async () => {
          const now = termsOf(await desk.api.get(url)).settings;
          return !settings.describeChanges(now, { ...now, ...body.settings }, table).length;
        },
        done: `The settings of ${id} were changed.`,
        onDone: onUpdate,
      };
    });
  }

  const statusButton = (status) => button(STATUSES[status][0], () => askForStatus(status));
  return row(
    !original && [
      button("Settings…", askForSettings),
      statusButton(heading === "open" ? "paused" : "open"),
      heading !== "closed" && statusButton("closed"),
    ],
    round && button("Void round", () => askToVoid(desk, current(), onUpdate)),
  );
}

// The request names the round, so the next one cannot be voided in its place.
function askToVoid(desk, table, onDone) {
  const { id, round, last_round: last } = table;
  const url = path`/v1/tables/${id}/rounds/${round.number}`;
  const corrections = (number) =>
    link(`Correct the payouts of round ${number}`, ["rounds", id, number, "corrections"]);
  const hasJustBegun = round.phase === "betting" && last?.status === "settled";
  confirm(desk, {
    title: `Void round ${id}/${round.number}?`,
    effect: [
      hasJustBegun &&
        caution(
          `Round ${round.number} has no cards yet. Round ${last.number} is settled, and cannot be voided. `,
          corrections(last.number),
        ),
      refunds(table) || el("p", {}, "Nobody has a stake in it."),
      el("p", {}, "This cannot be undone."),
    ],
    fields: field("Reason", input("reason", { required: true }), "The players see it."),
    verb: "Void the round",
    danger: true,
    write: ({ reason }) => post(`${url}/void`, { reason }),
    explain(problem) {
      if (problem.code !== "round_over") return problem;
      const ended = new Error(`Round ${round.number} has ended meanwhile, so nothing was voided.`);
      return Object.assign(ended, { remedy: corrections(round.number) });
    },
    happened: async () => (await desk.api.get(url)).status === "voided",
    done: `Round ${id}/${round.number} was voided.`,
    onDone,
  });
}
