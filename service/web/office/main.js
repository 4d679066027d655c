// Signs in, and draws the view that the URL fragment names.

import { el, show } from "../shared/dom.js";
import { forgetKey, keptKey, openDesk, signInForm } from "./desk.js";
import { button, field, zoneSelect } from "./forms.js";
import { amend, here, href, refresh } from "./links.js";
import { problemNote, quiet } from "./parts.js";
import { roundView } from "./replay/round.js";
import { disputeView } from "./views/dispute.js";
import { disputesView } from "./views/disputes.js";
import { lobbyView } from "./views/lobby.js";
import { playerView, playersView } from "./views/player.js";
import { reportView } from "./views/report.js";
import { reportsView } from "./views/reports.js";
import { searchView } from "./views/search.js";
import { tableView } from "./views/table.js";
import { prefer, showIn } from "./zones.js";

// Each section's views, by the number of ids after its name. A view is
// `async (desk, {ids, query, signal}) => elements`, and `signal` aborts when it is left.
const SECTIONS = {
  tables: { title: "Tables", views: [lobbyView, tableView] },
  rounds: { title: "Rounds", views: [searchView, null, roundView], needs: "read" },
  players: { title: "Players", views: [playersView, playerView], needs: "read" },
  disputes: { title: "Disputes", views: [disputesView, disputeView], needs: "read" },
  reports: { title: "Reports", views: [reportsView, reportView], needs: "read" },
};

const [top, main] = [document.getElementById("top"), document.getElementById("view")];
let desk = null;
let leaving = new AbortController();

const brand = () => el("p", { class: "logo" }, el("b", {}, "Redfelt"), " back office");
const isOpen = ({ needs }) => !needs || desk.may(needs);

function changeZone({ target }) {
  prefer(target.value);
  if (here().query.zone) amend({ zone: target.value });
  refresh();
}

function drawHeader(current) {
  const tab = ([name, { title }]) =>
    el("a", { href: href([name]), "aria-current": name === current && "page" }, title);
  const open = Object.entries(SECTIONS).filter(([, section]) => isOpen(section));
  const zoneHadFocus = document.activeElement.name === "shown-zone";
  const zone = zoneSelect("shown-zone", { onchange: changeZone });
  show(
    top,
    brand(),
    el("nav", { "aria-label": "Sections" }, open.map(tab)),
    field("Times in", zone),
    el("p", { class: "who" }, el("bdi", {}, desk.me.id), el("small", {}, desk.me.role)),
    button("Sign out", () => signOut()),
  );
  (zoneHadFocus ? zone : main).focus({ preventScroll: true });
}

async function draw() {
  if (!desk) return;
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const { steps, query } = here();
  const [name = "tables", ...ids] = steps;
  show(main, quiet("Loading…"));
  let content;
  try {
    try {
      if (query.zone) showIn(query.zone);
    } finally {
      drawHeader(name);
    }
    const view = Object.hasOwn(SECTIONS, name) && SECTIONS[name].views[ids.length];
    if (!view) throw new Error("There is no such page.");
    if (!isOpen(SECTIONS[name])) throw new Error(`This page is not for a ${desk.me.role}'s key.`);
    content = await view(desk, { ids, query, signal });
  } catch (problem) {
    content = problemNote(problem);
  }
  if (signal.aborted) return;
  show(main, content);
  document.title = `${main.querySelector("h1")?.textContent ?? "Back office"} · Redfelt`;
}

async function signIn(key) {
  const opened = await openDesk(key, (problem) => desk === opened && signOut(problem));
  desk = opened;
  draw();
}

function askForKey(problem) {
  show(top, brand());
  show(main, signInForm(signIn, problem && problemNote(problem)));
  document.title = "Sign in · Redfelt";
  main.querySelector("input").focus();
}

function signOut(problem) {
  leaving.abort();
  forgetKey();
  desk = null;
  askForKey(problem);
}

addEventListener("hashchange", draw);
if (keptKey()) {
  signIn(keptKey()).catch((problem) => (problem.status === 401 ? signOut : askForKey)(problem));
} else askForKey();
