// @ts-check
// Lays out an answer of the Go program.
import { showAudit, showReadings } from "./audit.js";
import { el, fill, find } from "./dom.js";
import { ask } from "./engine.js";
import { showPrevious, showRolls } from "./outcome.js";

/** @typedef {import("./types").Answer} Answer */

const GRADE_TONES = { proven: "good", matches: "plain", unproven: "open", failed: "bad" };
const STATE_TONES = { ok: "plain", failed: "bad", unchecked: "open", input: "info", note: "plain" };
const BASES = { signed: "This is signed evidence, which anyone can check.", record: "This rests on what you supplied." };

/**
 * A file that proves wrongdoing is proven, and still bad news.
 * @param {Answer} answer
 */
const toneOf = ({ state, grade }) => grade && state !== "failed" ? GRADE_TONES[grade] : STATE_TONES[state];

/** @param {import("./types").Check} check */
const showCheck = ({ id, label, reason, next, basis }) => {
  const item = el("li", { className: label },
    el("span", { className: "state" }, label),
    el("div", {}, reason, (basis || next) && el("p", { className: "muted small" }, [basis && BASES[basis], next].filter(Boolean).join(" "))));
  item.dataset.check = id;
  return item;
};

/** @param {import("./types").Value} value */
function showValue({ label, text }) {
  const copy = el("button", { type: "button", className: "quiet", hidden: !navigator.clipboard }, "Copy");
  copy.onclick = () => navigator.clipboard.writeText(text).then(() => fill(copy, "Copied"), () => fill(copy, "Not copied"));
  return el("section", { className: "card" }, el("h3", {}, label), el("div", { className: "value" }, el("code", {}, text), copy));
}

/** @param {import("./types").List} list */
export function showList({ title, lines, code, folded }) {
  const items = el("ul", { className: code ? "lines mono" : "lines" }, lines.map((line) => el("li", {}, line)));
  return el("details", { className: "card", open: !folded }, el("summary", {}, title), items);
}

/** @param {import("./types").Download} download */
function save({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  el("a", { download: name, href }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {import("./types").Download} download */
function showDownload(download) {
  const button = el("button", { type: "button", className: "quiet" }, download.label);
  button.onclick = async () => {
    if (!download.action) return save(download);
    const made = await ask({ action: download.action, fields: {} });
    if (made.downloads) save(made.downloads[0]);
    else button.replaceWith(made.detail ?? made.headline);
  };
  return button;
}

/** @param {HTMLElement} place for answers */
export function clear(place) {
  delete place.dataset.state;
  delete place.dataset.grade;
  fill(find("#announcement"));
  return fill(place);
}

/** @param {HTMLElement} place @param {Answer} answer */
export function show(place, answer) {
  const { state, headline, detail, ways, values, facts, audit, rolls, previous, checks, lists, downloads, links } = answer;
  fill(clear(place),
    el("div", { className: `banner verdict ${toneOf(answer)}`, tabIndex: -1 }, el("h2", {}, headline), detail && el("p", {}, detail)),
    ways && el("p", { className: "row" }, ways.map(({ label, text }) => el("a", { className: "button", href: `#${text}` }, label))),
    values?.map(showValue),
    facts && el("dl", { className: "card facts" }, facts.map(({ label, text }) => [el("dt", {}, label), el("dd", {}, text)])),
    audit && showAudit(audit),
    rolls && showRolls(rolls, answer.more_rolls ?? 0),
    previous && showPrevious(previous),
    checks && el("ul", { className: "card checks" }, checks.map(showCheck)),
    lists?.map(showList),
    links && el("ul", { className: "card lines" }, links.map(({ label, text }) => el("li", {}, el("a", { href: `#${text}` }, label)))),
    downloads && el("p", { className: "row" }, downloads.map(showDownload)),
    audit && showReadings(audit));
  if (answer.grade) place.dataset.grade = answer.grade;
  place.dataset.state = state;
  fill(find("#announcement"), `${headline}. ${detail ?? ""}`);
}
