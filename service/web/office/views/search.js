// Finds rounds by player, table or id, and by time as people remember it.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { button, dayInput, field, form, input, select, zoneSelect } from "../forms.js";
import { go, link, roundLink } from "../links.js";
import { badge, count, heading, pagedGrid, panel, problemNote, quiet, time } from "../parts.js";
import { addDays, around, dateAndTime, days, today, zone } from "../zones.js";
import { roundColumns } from "./round-list.js";

const MARGINS = [
  [15, "15 minutes"],
  [60, "1 hour"],
  [180, "3 hours"],
  [360, "6 hours"],
];
const USUAL_MARGIN = 60;

const SHORTCUTS = {
  "Last night": (day) => ({ day: addDays(day, -1), around: "21:00", within: 180 }),
  Yesterday: (day) => ({ day: addDays(day, -1), around: "" }),
  Today: (day) => ({ day, around: "" }),
  "Any time": () => ({ day: "", around: "" }),
};

function period({ day, around: clock, within = USUAL_MARGIN }) {
  if (clock && !day) throw new Error("Choose the day that the time is on.");
  if (!MARGINS.some(([minutes]) => minutes === Number(within))) {
    throw new Error(`"${within}" is not one of the margins that can be chosen.`);
  }
  return clock ? around(day, clock, Number(within)) : days(day, day);
}

function submit(values) {
  const [, table, number] = /^([^/]+)\/(\d+)$/.exec(values.table) ?? [];
  if (number) return go(["rounds", table, number]);
  if (!values.player && !values.table) throw new Error("Name a player, a table or a round.");
  go(["rounds"], { ...values, within: values.around && values.within });
}

function searchForm(query) {
  const shortcut = ([text, values]) =>
    button(text, () => {
      const { elements } = element;
      const chosen = values(today(elements.zone.value));
      for (const [name, value] of Object.entries(chosen)) elements[name].value = value;
      if (elements.player.value || elements.table.value) element.requestSubmit();
      else elements.player.focus();
    });
  const fields = [
    field("Player id", input("player", { value: query.player })),
    field(
      "Table or round id",
      input("table", { value: query.table, placeholder: "main or main/12" }),
    ),
    field("Day", dayInput("day", query.day)),
    field("Around", input("around", { type: "time", value: query.around })),
    field("Give or take", select("within", MARGINS, query.within ?? USUAL_MARGIN)),
    field("Time zone", zoneSelect("zone")),
  ];
  const beside = Object.entries(SHORTCUTS).map(shortcut);
  const element = form(fields, "Search", submit, { kind: "across", beside });
  return element;
}

// Listed apart, since a round in which the player's only bet was refused is not among their rounds.
function refusedRounds({ api }, player, query, keep) {
  const layout = [
    ["Round", (round) => roundLink(round.table, round.number)],
    ["Time", (round) => time(round.time)],
    ["Marks", (round) => badge("failed", count(round.refused, "refused action"))],
  ];
  const url = path`/v1/players/${player}/refused-rounds`;
  const none = "None. Refusals are kept for 30 days.";
  return panel(
    "Rounds with refused actions",
    pagedGrid(api, url, { ...query, limit: 10 }, layout, none, keep),
  );
}

async function found(desk, query) {
  const { player, table } = query;
  const { from, to } = period(query);
  if (player && !(await desk.api.find(path`/v1/players/${player}`))) {
    const remedy = link("Search ids and nicknames for it", ["players"], { search: player });
    throw Object.assign(new Error(`No player has the id “${player}”.`), { remedy });
  }
  const url = player ? path`/v1/players/${player}/rounds` : path`/v1/tables/${table}/rounds`;
  const told = from
    ? `Rounds that ended from ${dateAndTime(from)} to ${dateAndTime(to)} in ${zone()}, oldest first.`
    : "All ended rounds, newest first.";
  const asked = { from, to, order: from ? "oldest" : "newest" };
  const atTable = (round) => !table || round.table === table;
  const layout = roundColumns(desk, player);
  return [
    player && refusedRounds(desk, player, { from, to }, atTable),
    panel("Found", quiet(told), pagedGrid(desk.api, url, asked, layout, "No rounds.", atTable)),
  ];
}

export async function searchView(desk, { query }) {
  let results;
  try {
    results = (query.player || query.table) && (await found(desk, query));
  } catch (problem) {
    results = problemNote(problem);
  }
  return [heading("Find a round"), el("section", { class: "panel" }, searchForm(query)), results];
}
