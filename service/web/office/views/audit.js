// What lets an outsider check the casino: the log's witnesses, exports, and the auditor's closes.

import { el } from "../../shared/dom.js";
import { save } from "../../shared/download.js";
import { post } from "../client.js";
import { confirm } from "../dialogs.js";
import { button, dayInput, field, form, requireDaysInOrder } from "../forms.js";
import { refresh } from "../links.js";
import * as parts from "../parts.js";
import { days, duration, today } from "../zones.js";

/** @import { Column, Desk, Values } from "../types.js" */

/**
 * @typedef {object} Close
 * @property {number} number
 * @property {number} position
 * @property {string} time
 * @property {string} earliest
 * @property {string} latest
 * @property {boolean} ok
 * @property {{detail: string}[]} findings
 * @property {string} jws
 *
 * @typedef {object} Witness
 * @property {string} name
 * @property {number} size
 * @property {string | null} cosigned_at
 * @property {number} lag_commits
 * @property {string} state
 * @property {string | null} error
 */

const { badge, code, count, facts, later, panel, quiet, time } = parts;

const WITNESS_STATES = new Map([
  ["ok", ["ok", "Cosigning"]],
  ["waiting", ["pending", "Not asked yet"]],
  ["unreachable", ["failing", "Unreachable"]],
  ["refused", ["failing", "Refused"]],
  ["fork", ["failing", "Sees a fork"]],
]);

/** @type {Column<Witness>[]} */
const WITNESS_COLUMNS = [
  ["Witness", ({ name, error }) => [name, error && el("small", {}, error)], "long"],
  ["State", ({ state }) => badge(...(WITNESS_STATES.get(state) ?? [state]))],
  ["Last cosigned", ({ cosigned_at: at }) => (at ? time(at) : "Never")],
  ["Behind by", (witness) => count(witness.lag_commits, "commit"), "number"],
];

/** @type {Column<Close>[]} */
const CLOSE_COLUMNS = [
  ["Close", (close) => close.number],
  ["Made", (close) => time(close.time)],
  ["Covers", ({ earliest, latest }) => [time(earliest), " to ", time(latest)], "long"],
  ["Up to commit", (close) => close.position, "number"],
  [
    "Result",
    ({ ok, findings }) => [
      ok ? badge("passed", "No findings") : badge("failed", count(findings.length, "finding")),
      findings.map(({ detail }) => el("small", {}, detail)),
    ],
    "long",
  ],
  [
    "Actions",
    ({ number, jws }) => button("Download", () => save(new Blob([jws]), `close-${number}.jws`)),
    "actions",
  ],
];

/** @param {Desk} desk */
async function witnesses({ api }) {
  const log = await api.get("/v1/witnesses");
  const behind = `${count(log.lag_commits, "commit")}, for ${duration(Math.round(log.lag_seconds) * 1000)}`;
  return [
    log.error && parts.problemNote(new Error(log.error)),
    facts(
      ["Log", log.origin ? code(log.origin) : "No checkpoint is signed yet"],
      ["Signed up to", `Commit ${log.size}`],
      ["Not signed yet", log.lag_commits > 0 && behind],
      ["Witnessed up to", log.quorum_size !== null && `Commit ${log.quorum_size}`],
    ),
    parts.grid(
      WITNESS_COLUMNS,
      log.witnesses,
      "No witness is set up, so nobody outside vouches for the log's history.",
    ),
  ];
}

/** @param {Desk} desk */
function exportForm({ api }) {
  /** @param {Values} values */
  async function download({ first, last }) {
    requireDaysInOrder(first, last);
    const { from, to } = days(first, last);
    const query = new URLSearchParams(from ? { from } : {});
    // An export that stops short of its period does not verify, so today's goes to the log's end.
    if (to && Date.parse(to) <= api.now()) query.set("to", to);
    const { blob, name } = await api.download(`/v1/export?${query}`);
    save(blob, name ?? "redfelt.export.gz");
    return false;
  }
  const fields = el(
    "div",
    { class: "pairs" },
    field("First day", dayInput("first", today())),
    field("Last day", dayInput("last", today())),
  );
  return [
    quiet(
      "The log for these days, to check with ",
      code("redfelt verify"),
      ". It names every player and balance. Empty days mean the whole log.",
    ),
    form(fields, "Download the export", download),
  ];
}

/**
 * @param {Desk} desk
 * @param {AbortSignal} signal
 */
function askForClose(desk, signal) {
  /** @param {{position: number}} asked */
  function awaitClose({ position }) {
    async function isMade() {
      const { items } = await desk.api.get("/v1/closes", { limit: 1 });
      return items[0]?.position >= position && refresh();
    }
    parts.poll(signal, 1000, isMade, el("div", {}));
  }
  confirm(desk, {
    title: "Close the books now?",
    effect: el(
      "p",
      {},
      "The auditor checks everything since the last close, and signs the result. Play goes on, and no money moves.",
    ),
    verb: "Ask for a close",
    write: () => post("/v1/closes"),
    done: "The close was asked for. It is listed when the jobs worker has made it.",
    onDone: awaitClose,
  });
}

/**
 * @param {Desk} desk
 * @param {import("../types.js").Address} address
 */
export function auditView(desk, { signal }) {
  const mayAudit = desk.may("audit");
  const witnessed = panel(
    "Witnesses",
    later(() => witnesses(desk)),
  );
  const none = "None yet. There is one for each day, and any that is asked for.";
  return [
    parts.heading("Audit"),
    mayAudit ? parts.columns(witnessed, panel("Export", exportForm(desk))) : witnessed,
    parts.panelWith(
      "Closes",
      mayAudit && button("Close now…", () => askForClose(desk, signal)),
      parts.pagedGrid(desk.api, "/v1/closes", { limit: 20 }, CLOSE_COLUMNS, none),
    ),
  ];
}
