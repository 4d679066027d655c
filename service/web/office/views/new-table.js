// The dialog that creates a table. It offers the usual settings; the API takes them all.

import { el, show, words } from "../../shared/dom.js";
import { plain } from "../../shared/money.js";
import { amountOf, ask, field, input, select } from "../forms.js";
import { go } from "../links.js";
import { problemNote, quiet } from "../parts.js";

const AMOUNT = {
  shown: plain,
  read: (text, unit, label) => amountOf(label, text, unit),
  attributes: { inputmode: "decimal" },
};
const COUNT = { shown: String, read: Number, attributes: { type: "number" } };
const SECONDS = {
  shown: (ms) => String(ms / 1000),
  read: (text) => Math.round(text * 1000),
  attributes: { type: "number", step: 0.001 },
};

const OFFERED = {
  seats: ["Seats", COUNT],
  decks: ["Decks", COUNT],
  min_bet: ["Least bet", AMOUNT],
  max_bet: ["Greatest bet", AMOUNT],
  stake: ["Stake", AMOUNT],
  rake_bps: ["Rake, in basis points", COUNT],
  target_score: ["Target score", COUNT],
  betting_ms: ["Seconds to bet", SECONDS],
  decision_ms: ["Seconds to decide", SECONDS],
};
const DEALING = ["shuffled", "croupier"].map((each) => [each, words(each)]);

function settingsOf(values, unit) {
  const settings = values.dealing ? { dealing: values.dealing } : {};
  for (const [name, [label, { read }]] of Object.entries(OFFERED)) {
    if (values[name]) settings[name] = read(values[name], unit, label);
  }
  return settings;
}

function settingFields(defaults) {
  const offered = Object.entries(OFFERED).filter(([name]) => name in defaults);
  return [
    offered.map(([name, [label, { attributes }]]) => field(label, input(name, attributes))),
    defaults.dealing && field("Dealing", select("dealing", DEALING, defaults.dealing)),
  ];
}

export async function askForTable(desk, signal) {
  let games;
  try {
    [games] = await Promise.all([desk.api.all("/v1/games"), desk.readCurrencies()]);
  } catch (problem) {
    return ask(signal, "New table", problemNote(problem), "Try again", () =>
      askForTable(desk, signal),
    );
  }
  const settings = el("div", { class: "pairs" });
  const defaults = () => games.find(({ id }) => id === game.value).settings;
  function showDefaults() {
    for (const control of settings.querySelectorAll("input")) {
      const { shown } = OFFERED[control.name][1];
      control.placeholder = shown(defaults()[control.name], desk.unit(currency.value));
    }
  }
  function showSettings() {
    show(settings, settingFields(defaults()));
    showDefaults();
  }
  const titles = games.map(({ id, title }) => [id, title]);
  const codes = [...desk.decimals.keys()].map((code) => [code, code]);
  const game = select("game", titles, null, { onchange: showSettings });
  const currency = select("currency", codes, "EUR", { onchange: showDefaults });
  showSettings();
  const fields = [
    field("Table id", input("id", { required: true })),
    el("div", { class: "pairs" }, field("Game", game), field("Currency", currency)),
    settings,
    quiet("An empty setting takes the default shown. The id, game and currency never change."),
  ];
  ask(signal, "New table", fields, "Create", (values) => create(desk, values));
}

async function create(desk, { id, game, currency, ...values }) {
  const settings = settingsOf(values, desk.unit(currency));
  await desk.api.post("/v1/tables", { id, game, currency, settings });
  go(["tables", id]);
}
