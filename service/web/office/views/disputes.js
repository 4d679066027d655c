// The list of disputes, and the dialog that opens one.

import { path } from "../../shared/api.js";
import { el, words } from "../../shared/dom.js";
import { ask, field, form, input, select, textarea } from "../forms.js";
import { go, link, playerLink, roundLink } from "../links.js";
import { badge, heading, pagedGrid, quiet, time } from "../parts.js";

const STATUSES = ["open", "upheld", "rejected", "all"].map((each) => [each, words(each)]);

export const disputeBadge = ({ status }) =>
  badge(status === "open" ? "unresolved" : status, words(status));

export const DISPUTE_COLUMNS = [
  ["Opened", (dispute) => link(time(dispute.opened_at), ["disputes", dispute.id])],
  ["Status", disputeBadge],
  ["Player", (dispute) => playerLink(dispute.player)],
  ["Round", (dispute) => roundLink(...dispute.round.split("/"))],
  ["Complaint", (dispute) => el("bdi", { class: "excerpt" }, dispute.complaint), "long"],
];

export function disputesView(desk, { query: { status = "open", player, table } }) {
  const fields = [
    field("Status", select("status", STATUSES, status)),
    field("Player id", input("player", { value: player })),
    field("Table id", input("table", { value: table })),
  ];
  const query = { status: status === "all" ? null : status, player, table };
  return [
    heading("Disputes"),
    el(
      "section",
      { class: "panel" },
      form(fields, "Show", (values) => go(["disputes"], values), { kind: "across" }),
      pagedGrid(desk.api, "/v1/disputes", query, DISPUTE_COLUMNS, "No disputes."),
    ),
    desk.may("dispute") && quiet("To open a dispute, ", link("find its round", ["rounds"]), "."),
  ];
}

/** `players` are those known to the round. One who only sat there can be typed in. */
export function askForDispute({ api }, round, players, signal) {
  const only = players.length === 1 ? players[0] : null;
  const fields = [
    field("Player id", input("player", { required: true, list: "round-players", value: only })),
    el(
      "datalist",
      { id: "round-players" },
      players.map((value) => el("option", { value })),
    ),
    field("Complaint", textarea("complaint"), "In the player's words. They can read it."),
  ];
  ask(signal, `Dispute round ${round.id}`, fields, "Open the dispute", async (body) => {
    const opened = await api.post(
      path`/v1/tables/${round.table}/rounds/${round.number}/disputes`,
      body,
    );
    go(["disputes", opened.id]);
  });
}
