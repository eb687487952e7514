// @ts-check
// The part of a form that depends on the rules: the choice of game, and that game's settings.
import { el, fill, find } from "./dom.js";

/** @typedef {import("./types").Game} Game */

/** @type {WeakMap<HTMLFormElement, Game[]>} */
const offered = new WeakMap();

/** @param {HTMLFormElement} form */
export const gameChoice = (form) => /** @type {HTMLSelectElement | null} */ (form.querySelector("select[name=game]"));

/**
 * Offers games, and keeps the settings that were typed where they still apply.
 * @param {HTMLFormElement} form @param {Game[]} games
 */
export function offerGames(form, games) {
  const choice = gameChoice(form);
  if (!choice) return;
  offered.set(form, games);
  fill(choice, games.length > 1 && new Option("Choose…", ""), games.map(({ name, chosen }) => new Option(name, name, false, chosen)));
  /** @type {HTMLElement} */ (choice.parentElement).hidden = games.length === 0;
  showSettings(form);
}

/** @param {HTMLFormElement} form */
export function showSettings(form) {
  const game = offered.get(form)?.find(({ name }) => name === gameChoice(form)?.value);
  const typed = new FormData(form);
  const settings = form.dataset.action === "odds" ? game?.wager : game?.params;
  fill(find(".settings", form), settings?.map(({ name, allowed, default: placeholder }) =>
    el("label", { className: "setting" }, name, " ", el("small", {}, allowed),
      el("input", { name: `param.${name}`, placeholder, value: String(typed.get(`param.${name}`) ?? "") }))));
  for (const field of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[data-if-used]"))) {
    field.disabled = Boolean(game?.unused?.includes(field.name));
    /** @type {HTMLElement} */ (field.parentElement).hidden = field.disabled || (!game && field.dataset.ifUsed === "rare");
  }
}
