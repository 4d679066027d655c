// All that is known of one stop in a replay: what happened, when, and who sent it.

import { el } from "../../shared/dom.js";
import { code, facts } from "../parts.js";
import { wall } from "../zones.js";
import { margin, offers, sentences, walletAnswer } from "./wording.js";

function sender({ update, refusal }) {
  const { role = "player", actor = refusal?.player, session } = update?.cause ?? refusal;
  return [
    role,
    actor && actor !== role && [" ", el("bdi", {}, actor)],
    session && [", credential ", code(session)],
  ];
}

export function particulars(stop, view, { number, seat, unit }) {
  const { update, refusal, time, deadline } = stop;
  const running = view.round?.number === number && view.round.deadline;
  return [
    el("div", { class: refusal ? "told refused" : "told" }, sentences(stop, unit)),
    facts(
      ["Answer", refusal?.detail],
      ["Wallet", refusal?.wallet && walletAnswer(refusal.wallet)],
      ["Time", [wall(time).day, " ", wall(time).exact, deadline && `, ${margin(time, deadline)}`]],
      ["Next deadline", running && wall(running).exact],
      seat && ["Offered", offers(view)],
      ["Sent by", sender(stop)],
      ["Request", code((refusal ?? update.cause).request_id)],
    ),
  ];
}
