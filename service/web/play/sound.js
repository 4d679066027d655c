// A few short tones, made by the browser. They are off until the player turns them on.

import { el } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { toneOf } from "../shared/seats.js";
import { mustDecide } from "./own.js";
import { shelf } from "./storage.js";

/** @import {Room} from "./types.js" */

/** Each note's pitch in hertz, and how long each lasts in seconds. */
const SOUNDS = {
  chip: { notes: [2100, 2600], seconds: 0.035 },
  card: { notes: [240], seconds: 0.07 },
  turn: { notes: [660], seconds: 0.25 },
  win: { notes: [523, 659, 784], seconds: 0.14 },
};

const browser = shelf("localStorage");
/** @type {AudioContext | undefined} */
let audio;

/** @param {keyof typeof SOUNDS} name */
export function playSound(name) {
  if (!browser.get("sound")) return;
  audio ??= new AudioContext();
  audio.resume();
  const { notes, seconds } = SOUNDS[name];
  for (const [index, frequency] of notes.entries()) {
    const start = audio.currentTime + index * seconds;
    const tone = new OscillatorNode(audio, { type: "triangle", frequency });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.15, start).exponentialRampToValueAtTime(0.001, start + seconds);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + seconds);
  }
}

export function soundSwitch() {
  function onchange() {
    browser.set("sound", box.checked);
    playSound("chip");
  }
  const box = el("input", { type: "checkbox", checked: Boolean(browser.get("sound")), onchange });
  return el("label", { class: "switch" }, box, t("menu.sound"));
}

/**
 * Only a result that gives back more than was staked has a sound.
 * @param {Room} room
 */
export function playSounds(room) {
  let result = room.result;
  let wasDeciding = mustDecide(room.view);
  room.watch((view) => {
    if (room.result && room.result !== result && toneOf(room.result) === "win") playSound("win");
    if (mustDecide(view) && !wasDeciding) playSound("turn");
    [result, wasDeciding] = [room.result, mustDecide(view)];
  });
  room.events.addEventListener("told", (/** @type {any} */ { detail: events }) => {
    const types = new Set(events.map((/** @type {{type: string}} */ { type }) => type));
    if (types.has("cards.dealt") || types.has("lot.shown")) playSound("card");
    else if (types.has("bet.placed") || types.has("bid.placed")) playSound("chip");
  });
}
