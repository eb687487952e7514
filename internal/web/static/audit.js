// @ts-check
// Lays out the overview of an audit, as logcli's report does (internal/player/audit/page).
import { el } from "./dom.js";

/** @typedef {import("./types").Audit} Audit */

/** @param {string} summary @param {import("./dom.js").Child} content */
const fold = (summary, content) => el("details", {}, el("summary", {}, summary), content);

/** @param {import("./types").Finding[]} bets */
const showBets = (bets) => el("ul", { className: "findings" }, bets.map(({ tone, kind, game, short, text, where }) => el("li", {},
  el("p", { className: "row" }, el("span", { className: `badge ${tone}` }, kind), el("span", {}, game), short && el("strong", {}, short)),
  el("p", {}, text),
  el("p", { className: "muted small" }, where))));

/** @param {import("./types").Attention} attention */
const showAttention = ({ title, owed, bets, more_bets, unlisted }) => el("section", { className: "card attention" },
  el("h2", {}, title),
  owed && el("p", { className: "owed" }, owed),
  showBets(bets),
  more_bets && fold(`${more_bets.length} more`, showBets(more_bets)),
  unlisted && el("p", { className: "muted small" }, unlisted));

/** @param {import("./types").Figure} figure whose SVG is from package chart, which escapes all text */
const showFigure = ({ svg, caption }) =>
  el("figure", {}, new DOMParser().parseFromString(svg, "image/svg+xml").documentElement, caption && el("figcaption", {}, caption));

/** @param {import("./types").Figure[]} balances */
const showBalances = ([first, ...others]) =>
  el("section", { className: "card balance" }, showFigure(first), others.length > 0 && fold("Other currencies", others.map(showFigure)));

/** @param {import("./types").Return[]} games */
const showGames = (games) => el("table", { className: "returns" },
  el("thead", {}, el("tr", {}, el("th", {}, "Game"), ["Paid back", "Long run"].map((title) => el("th", { className: "number" }, title)))),
  el("tbody", {}, games.map(({ name, staked, returned, expected, note }) => el("tr", {},
    el("td", {}, name, el("small", { className: "muted" }, staked), note && el("small", {}, note)),
    [returned, expected].map((share) => el("td", { className: "number" }, share))))));

/** @param {Audit} audit */
const showOdds = ({ payouts, games, more_games, figures }) => (payouts || games || figures) && el("section", { className: "card" },
  el("h2", {}, "Payouts and odds"),
  payouts && el("p", {}, payouts),
  games && showGames(games),
  more_games && fold(`${more_games.length} more`, showGames(more_games)),
  figures && fold("Charts by game", figures.map(showFigure)));

/**
 * What stands between the verdict and its checks.
 * @param {Audit} audit
 */
export const showAudit = (audit) => [
  audit.attention && showAttention(audit.attention),
  el("p", { className: "muted small" }, audit.scope),
  el("dl", { className: "stats" }, audit.counts.map(({ label, text }) => el("div", {}, el("dt", {}, label), el("dd", {}, text)))),
  audit.balances && showBalances(audit.balances),
  showOdds(audit),
];

/** @param {Audit} audit */
export const showReadings = ({ readings }) => readings && el("details", { className: "card" },
  el("summary", {}, "Which columns were read"),
  readings.map(({ files, columns }) => el("p", { className: "small" }, el("strong", {}, `${files}. `), columns)));
