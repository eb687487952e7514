// @ts-check
// The verifier's page: it sends forms to the Go program, and follows links. It checks nothing itself.
import { clear, show, showList } from "./answer.js";
import { el, fill, find } from "./dom.js";
import { ask } from "./engine.js";
import { dropped, heldFiles, hold, picked, release } from "./files.js";
import { gameChoice, offerGames, showSettings } from "./games.js";
import { isForgetful } from "./store.js";

const PROFILE_READ = 2 << 20;

const views = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".view")]);
const fileView = find("[data-view=file]");
const fileForm = /** @type {HTMLFormElement} */ (find("form", fileView));

/** @type {WeakMap<Element, AbortController>} the work that each view is waiting for */
const pending = new WeakMap();
/** @type {Set<Element>} the fields that still hold what a link put there */
const linked = new Set();

let offerSought = false;

/** Tells of a newer policy. The log is asked once, and only after a verdict for which it was asked anyway. */
async function seekOffer() {
  if (offerSought) return;
  offerSought = true;
  const { headline, detail, lists } = await ask({ action: "offer", fields: {} });
  if (lists) fill(find("#offer"), el("p", { className: "banner info" }, el("strong", {}, `${headline}. `), detail), lists.map(showList));
}

/**
 * Drops a view's verdict, and any that is on its way.
 * @param {HTMLElement} view
 */
function forget(view) {
  pending.get(view)?.abort();
  return clear(find(".answer", view));
}

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  const entries = [...new FormData(form)].filter(([, value]) => typeof value === "string");
  return /** @type {Record<string, string>} */ (Object.fromEntries(entries));
}

/**
 * The fields, with the text of the casino's profile if one is chosen. The program refuses one that is cut off.
 * @param {HTMLFormElement} form
 */
async function readFields(form) {
  const fields = fieldsOf(form);
  const profile = new FormData(form).get("profile");
  if (profile instanceof File) fields.profile = await profile.slice(0, PROFILE_READ).text().catch(() => "");
  return fields;
}

/**
 * @param {HTMLFormElement} form @param {string} action
 * @param {import("./files.js").Item[]} added the files that have just come, if that is why the form is sent
 */
async function submit(form, action = form.dataset.action ?? "", added = []) {
  const view = /** @type {HTMLElement} */ (form.closest(".view"));
  const bar = el("progress", {});
  const place = fill(forget(view), el("label", { className: "card working" }, "Working…", bar));
  const work = new AbortController();
  pending.set(view, work);
  const names = [...form.querySelectorAll("input")].filter((field) => linked.has(field)).map((field) => field.name);
  const files = form === fileForm ? heldFiles() : [];
  const earlier = files.length - added.flatMap((item) => item.files).length;
  const answer = await ask({ action, fields: await readFields(form), linked: names, earlier }, {
    files,
    signal: work.signal,
    onProgress: (share) => { bar.value = share; },
  });
  if (work.signal.aborted) return;
  if (answer.apart) release(added);
  if (answer.values && await isForgetful) answer.detail += `\n\n${find("#forgetful").textContent}`;
  if (answer.games) offerGames(form, answer.games);
  show(place, answer);
  if (answer.grade && ["check", "pin"].includes(action) && !fieldsOf(form).offline) void seekOffer();
  const choice = gameChoice(form);
  if (answer.state === "input" && answer.games && choice?.value === "") {
    choice.focus();
  } else {
    find(".verdict", place).focus({ preventScroll: true });
    if (place.getBoundingClientRect().top > innerHeight / 2 || place.getBoundingClientRect().top < 0) place.scrollIntoView();
  }
}

/** @param {Promise<import("./files.js").Item[]>} coming */
async function addFiles(coming) {
  try {
    const added = await coming;
    if (added.length === 0) return;
    hold(added);
    await submit(fileForm, "file", added);
  } catch (error) {
    const detail = `It was not added (${/** @type {Error} */ (error).message}). Choose a folder with only your bets, or pack them into a zip file.`;
    show(forget(fileView), { state: "input", headline: "The folder could not be read", detail });
  }
}

/** Checks the files again, after a change to them or to how they are checked. */
function recheckFiles() {
  forget(fileView);
  if (heldFiles().length > 0) submit(fileForm);
}

/**
 * Shows the fields for a casino in the log or those for one in none, and the picker for a profile if that is the choice.
 * @param {HTMLFormElement} form
 */
function showChosenFields(form) {
  const side = fieldsOf(form).offline ? "offline" : "log";
  for (const label of /** @type {NodeListOf<HTMLElement>} */ (form.querySelectorAll("[data-only]"))) {
    label.hidden = /** @type {HTMLInputElement} */ (find("[name]", label)).disabled = label.dataset.only !== side;
  }
  const profile = form.elements.namedItem("profile");
  if (profile instanceof HTMLInputElement) /** @type {HTMLElement} */ (profile.parentElement).hidden = profile.disabled = fieldsOf(form).rules !== "profile";
}

/** @param {string} name */
function openView(name) {
  const shown = views.find((view) => view.dataset.view === name) ?? views[0];
  for (const view of views) {
    view.hidden = view !== shown;
    find(`.tabs [href="#view=${view.dataset.view}"]`).setAttribute("aria-current", String(view === shown));
  }
  return shown;
}

/** Fills a view's form from the fragment. A link can reach no secret, and no policy. */
function followLink() {
  if (location.hash && !location.hash.includes("=")) return; // a jump within the page
  const values = new URLSearchParams(location.hash.slice(1));
  const view = openView(values.get("view") ?? "");
  const form = /** @type {HTMLFormElement | null} */ (view.querySelector("form[data-link]"));
  values.delete("view");
  if (view === fileView && values.has("offline")) { // the files and the rest of the form stay
    /** @type {HTMLInputElement} */ (find("[name=offline]", fileForm)).checked = true;
    find("details", fileForm).setAttribute("open", "");
    history.replaceState(null, "", "#view=file"); // so that the link can be followed again
    showChosenFields(fileForm);
    recheckFiles();
  }
  if (!form || !values.toString()) return;

  forget(view);
  form.reset();
  const params = [...values.keys()].filter((key) => key.startsWith("param.")).map((key) => ({ name: key.slice("param.".length), allowed: "", default: "" }));
  offerGames(form, values.has("game") || params.length ? [{ name: values.get("game") ?? "", params }] : []);
  for (const [name, value] of values) {
    const field = form.elements.namedItem(name);
    if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement)) continue;
    if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = true;
    else field.value = value;
    linked.add(field);
    field.closest("details")?.setAttribute("open", ""); // what a link fills in is never out of sight
  }
  showChosenFields(form);
  find(".from-link", form).hidden = false;
  if (form.dataset.link === "submit") submit(form);
}

for (const view of views) {
  view.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(/** @type {HTMLFormElement} */ (event.target), event.submitter?.dataset.action);
  });
  view.addEventListener("input", async (event) => {
    const field = /** @type {HTMLInputElement} */ (event.target);
    const form = /** @type {HTMLFormElement} */ (field.form);
    forget(view);
    linked.delete(field);
    const changesVenue = ["rules", "profile"].includes(field.name);
    if (field.type === "file" && !changesVenue) addFiles(picked(field));
    if (field.name === "offline" || changesVenue) showChosenFields(form);
    if (form === fileForm && (field.name === "offline" || changesVenue)) recheckFiles();
    if (field.name === "seeds" && ["insertFromPaste", "insertFromDrop"].includes(/** @type {InputEvent} */ (event).inputType)) recheckFiles();
    // The player never chose the only game of the last seed, so it must not pass for that of the next.
    if (field.name === "hash" && form.dataset.action === "check" && gameChoice(form)?.length === 1) offerGames(form, []);
    if (field.name === "game" && field instanceof HTMLSelectElement) showSettings(form);
    if (changesVenue && gameChoice(form)) offerGames(form, (await ask({ action: "games", fields: await readFields(form) })).games ?? []);
  });
}

// A file may be dropped anywhere, and the browser must not leave the page to open it.
addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  location.hash = "view=file";
  openView("file");
  addFiles(dropped(event.dataTransfer));
});
fileForm.addEventListener("removal", recheckFiles);
for (const form of document.forms) showChosenFields(form);
isForgetful.then((is) => { find("#forgetful").hidden = !is; });
addEventListener("hashchange", followLink);
followLink();
