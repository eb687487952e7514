// @ts-check
// Draws outcomes as their games show them.
import { el } from "./dom.js";

/** @typedef {import("./types").Roll} Roll */

/** The cells of a 3 by 3 grid that hold a pip, for each face. */
const PIPS = [[], [4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

/** @param {number} length */
const upTo = (length) => Array.from({ length }, (_, i) => i);

/** @param {import("./types").Display} display @param {number} value @param {string} label */
function piece({ kind, depth }, value, label) {
  if (kind === "dice" && value >= 1 && value <= 6) {
    return el("span", { className: "die" }, upTo(9).map((cell) => el("i", { className: PIPS[value].includes(cell) ? "pip" : "" })));
  }
  if (kind === "cards") {
    return el("span", { className: /[♥♦]$/.test(label) ? "playing-card red" : "playing-card" }, el("b", {}, label.slice(0, -1)), label.slice(-1));
  }
  return el("span", { className: depth === 0 ? "figure" : "chip" }, label);
}

/** @param {import("./types").Display} display @param {number[]} marked */
function board({ tiles = 0, columns = 1, first = 0 }, marked) {
  const cells = upTo(tiles).map((i) => el("span", { className: marked.includes(first + i) ? "marked" : "" }, String(first + i)));
  const grid = el("div", { className: "board" }, cells);
  grid.style.setProperty("--columns", String(Math.min(columns, 10)));
  return grid;
}

/** @param {Roll} roll */
export function picture({ display, rows, labels, text }) {
  let next = 0;
  const drawn = el("div", { className: "outcome" }, rows.map((row) => display.kind === "tiles"
    ? board(display, row)
    : el("div", { className: "pieces" }, row.map((value) => piece(display, value, labels[next++])))));
  drawn.setAttribute("role", "img");
  drawn.setAttribute("aria-label", text);
  return drawn;
}

/** @param {Roll} roll */
const steps = (roll) => el("dl", { className: "steps" }, roll.steps?.map((step) => [el("dt", {}, step.label), el("dd", { className: "mono" }, step.text)]));

/** @param {Roll} roll */
const payout = ({ pays }) => pays ? el("p", { className: "muted small" }, `This outcome ${pays}.`) : "";

/** @param {Roll} roll */
const comparison = ({ matches, expected }) => matches !== undefined && (matches
  ? el("span", { className: "badge good" }, "matches")
  : el("span", { className: "differs" }, el("span", { className: "badge bad" }, "differs"), ` you were shown ${expected}`));

/**
 * A fold whose content, which may be long, is drawn when it is first opened.
 * @param {import("./dom.js").Child[]} summary @param {() => (Node | string)[]} content
 */
function fold(summary, content) {
  const details = el("details", {}, el("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(...content()), { once: true });
  return details;
}

/** @param {Roll[]} rolls @param {number} more that are not shown */
export function showRolls(rolls, more) {
  if (rolls.length === 1) {
    const [roll] = rolls;
    return el("section", { className: "card" },
      el("div", { className: "row spread" }, el("h3", {}, roll.nonce === undefined ? "Outcome" : `Outcome of ${roll.unit} ${roll.nonce}`), comparison(roll)),
      picture(roll),
      payout(roll),
      roll.display.kind === "tiles" && el("p", { className: "muted small" }, `The marked tiles: ${roll.text}`),
      fold(["How it is derived"], () => [steps(roll)]));
  }
  return el("section", { className: "card rolls" },
    el("h3", {}, `Outcomes by ${rolls[0].unit}`),
    rolls.map((roll) => fold(
      [el("span", { className: "nonce" }, String(roll.nonce)), el("span", { className: "text" }, roll.text), comparison(roll)],
      () => [picture(roll), payout(roll), steps(roll)])),
    more > 0 && el("p", { className: "muted small" }, `${more} more were derived. Give a narrower range to see them.`));
}

/** @param {import("./types").PastGame[]} games */
export const showPrevious = (games) => el("section", { className: "card rolls" },
  el("h3", {}, "This game and those before it"),
  games.map(({ name, outcome, hash }) => fold(
    [el("span", { className: "nonce" }, name), el("span", { className: "text" }, outcome)],
    () => [el("p", { className: "mono" }, hash)])));
