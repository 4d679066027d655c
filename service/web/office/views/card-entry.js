// A croupier's card entry. An entered card cannot be taken back, so each takes three steps: a
// rank, a suit, and a confirmation beside its picture. A choice belongs to one position of one
// round, and is dropped if the table moves on.

import { path } from "../../shared/api.js";
import { cardName, cardSlot, drawCard } from "../../shared/cards.js";
import { el, show } from "../../shared/dom.js";
import { button } from "../forms.js";
import { panel, problemNote, quiet } from "../parts.js";

const RANKS = [..."23456789TJQKA"];
const SUITS = { c: ["♣", "Clubs"], d: ["♦", "Diamonds"], h: ["♥", "Hearts"], s: ["♠", "Spades"] };
const ORDINALS = ["first", "second", "third"];

function dueAt({ id, round }) {
  if (round?.phase !== "dealing") return null;
  return {
    url: path`/v1/tables/${id}/rounds/${round.number}/cards`,
    position: round.cards.length + 1,
  };
}

function instruction({ round, status, settings }, due) {
  if (settings.dealing !== "croupier") return "This table is shuffled, and takes no cards.";
  if (due) return `Deal the ${ORDINALS[due.position - 1]} card of round ${round.number}`;
  return round
    ? `Do not deal: the players are ${round.phase}`
    : `Do not deal: the table is ${status}`;
}

function typed(key) {
  const letter = { 1: "T", 0: "T" }[key] ?? key.toUpperCase();
  if (RANKS.includes(letter)) return { rank: letter };
  if (Object.hasOwn(SUITS, key.toLowerCase())) return { suit: key.toLowerCase() };
  return key === "Escape" || key === "Backspace" ? { rank: null, suit: null } : null;
}

class CardEntry {
  due = null;
  choice = {};
  sending = false;

  constructor(api, onUpdate) {
    Object.assign(this, { api, onUpdate });
    const key = (part, value, content, kind) =>
      button(content, () => this.choose({ [part]: value }), { name: part, value, class: kind });
    const suit = ([letter, [sign, name]]) =>
      key("suit", letter, [el("b", { "aria-hidden": "true" }, sign), name], `suit-${letter}`);
    this.keys = el(
      "fieldset",
      { "aria-label": "Card" },
      el(
        "div",
        { class: "ranks" },
        RANKS.map((rank) => key("rank", rank, rank.replace("T", "10"))),
      ),
      el("div", { class: "suits" }, Object.entries(SUITS).map(suit)),
    );
    this.prompt = el("p", { class: "prompt", role: "status" });
    this.picture = el("span", {});
    this.confirm = button("", () => this.send(), { class: "primary" });
    this.problems = el("div", { class: "problems" });
    this.element = panel(
      "Card entry",
      this.prompt,
      this.keys,
      el("div", { class: "chosen-card" }, this.picture, this.confirm),
      this.problems,
      quiet(
        "Or type it, such as Q S, then Enter. If a wrong card is entered, ask an operator to void the round.",
      ),
    );
  }

  get card() {
    return this.choice.rank && this.choice.suit ? this.choice.rank + this.choice.suit : null;
  }

  update(view) {
    const due = dueAt(view);
    if (JSON.stringify(due) !== JSON.stringify(this.due)) this.choice = {};
    this.due = due;
    show(this.prompt, instruction(view, due));
    this.prompt.classList.toggle("due", Boolean(due));
    this.draw();
  }

  choose(part) {
    if (!this.due || this.sending) return;
    Object.assign(this.choice, part);
    this.draw();
    if (this.card) this.confirm.focus();
  }

  draw() {
    const { card, due } = this;
    this.keys.disabled = !due || this.sending;
    for (const key of this.keys.elements) key.ariaPressed = this.choice[key.name] === key.value;
    show(this.picture, card ? drawCard(card) : cardSlot());
    this.confirm.disabled = !card || this.sending;
    const enter = card && `Enter the ${cardName(card)} as the ${ORDINALS[due.position - 1]} card`;
    show(this.confirm, enter ?? "Choose a rank and a suit");
  }

  async send() {
    const { card, due } = this;
    this.sending = true;
    show(this.problems);
    this.draw();
    try {
      this.onUpdate(await this.api.post(due.url, { position: due.position, card }));
    } catch (problem) {
      show(this.problems, problemNote(problem));
    }
    this.sending = false;
    this.draw();
  }
}

export function cardEntry({ api }, onUpdate, signal) {
  const entry = new CardEntry(api, onUpdate);
  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
    const part = typed(event.key);
    if (part) entry.choose(part);
  }
  addEventListener("keydown", onKey, { signal });
  return entry;
}
