// @ts-check
// The "see it happen" page. The Go program plays the casino and does the checking.
import { clear, show } from "./answer.js";
import { el, fill, find } from "./dom.js";
import { ask } from "./engine.js";
import { picture } from "./outcome.js";

const buttons = /** @type {HTMLButtonElement[]} */ ([...document.querySelectorAll("[data-move]")]);

/** @param {import("./types").Table} table @param {string} move */
function lay({ logged_stamp, shown_stamp, key, rolls, can_roll }, move) {
  fill(find("#logged-stamp"), logged_stamp);
  fill(find("#shown-stamp"), shown_stamp).classList.toggle("changed", shown_stamp !== logged_stamp);
  fill(find("#key"), key || "sealed until you reveal it").classList.toggle("changed", move === "swap-key" || move === "rewrite-stamp");
  fill(find("#throws"), rolls?.map((roll) => el("li", { className: roll.matches === false ? "changed" : "" }, picture(roll))));
  if (!key) fill(find("#announcement"), rolls ? `You rolled ${rolls[rolls.length - 1].text}.` : "A new key is sealed.");
  /** @type {Record<string, boolean>} */
  const allowed = { seal: true, roll: can_roll, reveal: Boolean(rolls) && !key };
  for (const button of buttons) {
    const own = button.dataset.move ?? "";
    button.disabled = !(allowed[own] ?? Boolean(key));
    if (!(own in allowed)) button.setAttribute("aria-pressed", String(own === move || (own === "honest" && move === "reveal")));
  }
}

/** @param {string} move */
async function play(move) {
  const answer = await ask({ action: "demo", fields: { move } });
  const place = clear(find(".answer"));
  if (answer.table) lay(answer.table, move);
  if (answer.state !== "note") show(place, answer);
  // A button that has just been disabled would drop the keyboard's place.
  if (move === "reveal") find("[data-move=honest]").focus();
  if (move === "roll" && !answer.table?.can_roll) find("[data-move=reveal]").focus();
}

for (const button of buttons) button.onclick = () => play(button.dataset.move ?? "");
play("seal");
