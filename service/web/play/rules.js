// A game's rules and notice, in the server's words.

import { el } from "../shared/dom.js";
import { button, openDialog } from "./parts.js";

export const noticeOf = (game) => game.notice && el("p", { class: "notice" }, game.notice);

const returns = ({ strategy, percent }) => el("li", {}, `${strategy}: ${percent.toFixed(2)}%`);

const showRules = (game) =>
  openDialog(
    `${game.title} rules`,
    el(
      "ol",
      {},
      game.rules.map((rule) => el("li", {}, rule)),
    ),
    game.return_to_player.length > 0 && [
      el("h3", {}, "Return to player, with the default settings"),
      el("ul", {}, game.return_to_player.map(returns)),
    ],
    noticeOf(game),
  );

export const rulesButton = (game) =>
  button("Rules", () => showRules(game), { "aria-label": `${game.title} rules` });
