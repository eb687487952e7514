// @ts-check
// <seedlog-fairness routes="/fairness" verifier="https://log.example/verify"></seedlog-fairness>
//
// A casino's fairness page: the player's seeds, their tag, and a link from each bet to the verifier. It shows the
// casino's word and checks none of it, so it gives no verdict. It talks only to the casino's own routes, which
// docs/fairness-page.md describes. Part of seedlog, under the Apache License 2.0.

/**
 * @typedef {object} Seed The fields are named as in the agent's look-ups.
 * @property {string} hash
 * @property {string} state
 * @property {string} [server_seed]
 * @property {string} [client_seed]
 * @property {number} [bets]
 * @property {boolean} [mismatch]
 * @property {boolean} [disputed]
 * @property {string} [conflict]
 *
 * @typedef {object} Bet
 * @property {string} [hash]
 * @property {number | string} nonce
 * @property {string} result
 * @property {string} [client_seed]
 * @property {string} [game]
 * @property {Record<string, string | number>} [params]
 * @property {string} [played_at]
 * @property {string} [tag] if it is not the player's present one
 * @property {string} [salt]
 * @property {number} [round]
 * @property {string} [server_seed] a chain's link
 *
 * @typedef {{operator: string, tag: string, seeds: Seed[], bets?: Bet[]}} State Both lists have the oldest first.
 * @typedef {Node | string | false | undefined} Child
 */

const PATIENCE_MS = 20_000;
const POLL_MS = 3000;

/** Only these words describe a seed, whatever the back end sends. */
const STATES = new Map([
  ["next", "Next, sealed"],
  ["active", "In play, sealed"],
  ["revealed", "Revealed"],
  ["retired", "Ended, not revealed"],
  ["abandoned", "Given up, not revealed"],
]);

// Colours derive from the page's text, so they suit a light page and a dark one.
const STYLE = `
:host { display: block; container-type: inline-size; overflow-wrap: anywhere;
  --_seedlog-accent: var(--seedlog-accent, currentColor);
  --_seedlog-line: var(--seedlog-line, color-mix(in srgb, currentColor 22%, transparent));
  --_seedlog-radius: var(--seedlog-radius, .5rem); }
:host([hidden]), [hidden] { display: none !important; }
* { box-sizing: border-box; }
h2 { font-size: 1.15em; margin: 0 0 .5rem; }
p { margin: .5rem 0; }
a { color: var(--_seedlog-accent); }
code, input { font: .875em/1.6 var(--seedlog-mono, ui-monospace, monospace); }
small, dt, th { font-size: .875em; font-weight: normal; opacity: .8; }
:focus-visible { outline: 2px solid var(--_seedlog-accent); outline-offset: 2px; }
section { border: 1px solid var(--_seedlog-line); border-radius: var(--_seedlog-radius); padding: 1rem; margin-bottom: 1rem; }
[part=notice], [part~=message]:not(:empty), [part=warning] { padding: .6rem 1rem; border-radius: var(--_seedlog-radius);
  background: color-mix(in srgb, currentColor 8%, transparent); }
[part=notice] { margin: 0 0 1rem; }
[part~=message]:empty { margin: 0; }
[part~=error]:not(:empty), [part=warning] { border-inline-start: .25rem solid var(--seedlog-error, #e5484d); }
.row { display: flex; flex-wrap: wrap; align-items: end; gap: .5rem; }
label { flex: 1 1 16rem; }
input, button { min-height: 2.75rem; padding: .4rem .75rem; color: inherit; border: 1px solid; border-radius: var(--_seedlog-radius); }
input { display: block; width: 100%; font-size: 1em; background: none; border-color: color-mix(in srgb, currentColor 55%, transparent); }
button { font: inherit; font-weight: 600; cursor: pointer; color: var(--_seedlog-accent); background: color-mix(in srgb, currentColor 10%, transparent); }
button[aria-disabled=true] { opacity: .5; cursor: default; }
::placeholder { color: inherit; opacity: .65; }
summary { cursor: pointer; padding: .5rem 0; }
ul { list-style: none; margin: 0; padding: 0; }
li { border-top: 1px solid var(--_seedlog-line); padding: .6rem 0; }
dl { display: grid; grid-template-columns: 7rem 1fr; align-items: baseline; gap: 0 1rem; margin: 0; }
dd { margin: 0; }
.bets { overflow-x: auto; overflow-wrap: normal; margin: -.25rem; padding: .25rem; } /* a number is never split */
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .4rem .5rem .4rem 0; text-align: start; vertical-align: baseline; }
td:last-child small { white-space: nowrap; }
td { border-top: 1px solid var(--_seedlog-line); }
td small { display: block; }
tr > :last-child { padding-inline-end: 0; text-align: end; }
@container (max-width: 32rem) { dl { display: block; } input { padding-inline: .5rem; } }
`;

/**
 * All text reaches the page through here or through fill, as text nodes.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes @param {Child[]} children
 */
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent @param {Child[]} children
 */
function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return parent;
}

/** @param {unknown} value */
const code = (value) => el("code", {}, String(value));

/** @param {unknown} error */
const messageOf = (error) => /** @type {Error} */ (error).message;

/**
 * A secret tells all of a player's future client seeds, so it must not reach the casino, even mistyped or without its first words.
 * @param {string} text
 */
function refuseSecret(text) {
  const bare = text.replace(/[\s\p{Cf}]/gu, "").toLowerCase();
  if (/seedlog.?secret|(^|[^0-9a-f])[0-9a-f]{72}($|[^0-9a-f])/.test(bare)) {
    throw new Error("That looks like your secret, so it was not sent. Never give your secret to a casino.");
  }
}

/** @param {string} text */
function readTag(text) {
  const tag = text.trim().toLowerCase();
  if (tag === "") throw new Error("Enter your tag first.");
  if (!/^[0-9a-f]{32}$/.test(tag)) throw new Error("A tag is 32 characters, from 0 to 9 and a to f. Copy it again from the verifier.");
  return tag;
}

/** @param {string} text @param {string} tag */
function readClientSeed(text, tag) {
  if (text === "") return [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  if (text.trim() === tag) throw new Error("That is your tag, which the casino already knows. Pin the hash to get a client seed.");
  if (text !== text.trim()) throw new Error("The client seed starts or ends with a space, which would change your results. Remove it.");
  return text;
}

/** @param {string | null} attribute */
function readVerifier(attribute) {
  if (!/^https?:\/\/[^/]/i.test(attribute ?? "")) throw new Error('The attribute "verifier" must be an https:// or http:// address.');
  return new URL(attribute ?? "");
}

/**
 * @param {string} text
 * @returns {State}
 */
function readState(text) {
  const wrong = new Error('The casino\'s answer is not JSON with "operator", "tag" and "seeds".');
  let state;
  try {
    state = JSON.parse(text);
  } catch {
    throw wrong;
  }
  if (typeof state?.operator !== "string" || typeof state.tag !== "string" || !Array.isArray(state.seeds)) throw wrong;
  return state;
}

/**
 * Links to the verifier. The values go in the fragment, which the browser does not send.
 * @param {URL} verifier @param {Record<string, unknown>} values @param {string} text @param {string} label for screen readers
 */
function link(verifier, values, text, label = text) {
  const url = new URL(verifier);
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== null);
  url.hash = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return el("a", { part: "link", href: url.href, target: "_blank", rel: "noopener noreferrer", "aria-label": label }, text);
}

/** @param {Seed} seed @param {boolean} isQueued whether another sealed seed comes first */
function showSeed(seed, isQueued) {
  /** @type {[string, unknown][]} */
  const facts = [["Hash", seed.hash], ["Server seed", seed.server_seed], ["Client seed", seed.client_seed], ["Bets", seed.bets]];
  const given = facts.filter(([, value]) => value !== undefined && value !== null && value !== "");
  /** @param {string} text */
  const warning = (text) => el("p", { part: "warning" }, text);
  return el("li", { part: "seed" },
    el("strong", { part: "state" }, isQueued ? "Later, sealed" : STATES.get(seed.state) ?? "State unknown"),
    el("dl", {}, ...given.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, code(value))])),
    seed.mismatch && warning("The casino revealed a seed that does not fit this hash."),
    seed.disputed && warning("The key that signed for this seed is disputed."),
    seed.conflict && warning("The logs disagree about this seed."));
}

/** @param {Seed[]} seeds @param {Seed | undefined} next @param {boolean} isOpen whether the earlier seeds are unfolded */
function showSeeds(seeds, next, isOpen) {
  /** @param {Seed} seed */
  const needsAttention = (seed) => seed.state !== "revealed" || seed.mismatch || seed.disputed || seed.conflict;
  /** @param {Seed[]} some */
  const list = (some) => el("ul", {}, ...some.map((seed) => showSeed(seed, seed.state === "next" && seed !== next)));
  const earlier = seeds.filter((seed) => !needsAttention(seed)).reverse();
  return [
    list(seeds.filter(needsAttention)),
    !next && el("p", {}, "Your next hash will show once it is in the log."),
    earlier.length > 0 && el("details", isOpen ? { open: "" } : {}, el("summary", {}, `Revealed seeds (${earlier.length})`), list(earlier)),
  ];
}

/** @param {Bet} bet @param {State} state @param {URL} verifier */
function showBet(bet, state, verifier) {
  const { hash, client_seed, nonce, game, played_at, salt, round, server_seed } = bet;
  const params = Object.fromEntries(Object.entries(bet.params ?? {}).map(([name, value]) => [`param.${name}`, value]));
  const values = { hash, client_seed, nonce, expect: bet.result, game, ...params, played_at, salt, round, server_seed };
  const isSealed = state.seeds.some((seed) => seed.hash === hash && seed.state === "active");
  const time = played_at && new Date(played_at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const label = `Check the bet with nonce ${nonce} and result ${bet.result}`;
  return el("tr", { part: "bet" },
    el("td", {}, game, time && el("small", {}, time)),
    el("td", {}, String(nonce ?? "")),
    el("td", {}, String(bet.result ?? "")),
    el("td", {},
      hash ? link(verifier, { ...values, operator: state.operator, tag: bet.tag ?? state.tag }, "Check", label) : "No hash given",
      isSealed && el("small", {}, "rotate first")));
}

/** @param {State} state @param {URL} verifier */
function showBets(state, verifier) {
  if (!state.bets?.length) return [el("p", {}, "You have made no bet yet.")];
  return [
    el("p", {}, "The casino fills in each link, so compare it with what you saw when you played."),
    el("table", {},
      el("thead", {}, el("tr", {}, ...["Game", "Nonce", "Result", "Verifier"].map((name) => el("th", { scope: "col" }, name)))),
      el("tbody", {}, ...state.bets.map((bet) => showBet(bet, state, verifier)).reverse())),
  ];
}

/** A form of one field. It is built once, so that a refresh takes neither the focus nor what was typed. */
class Form {
  intro = el("div", {});
  input = el("input", { part: "input", autocomplete: "off", autocapitalize: "none", autocorrect: "off", spellcheck: "false" });
  button = el("button", { part: "button" });
  #done = el("p", { part: "message", role: "status" });
  #error = el("p", { part: "message error", role: "alert" });

  /** @param {string} name @param {string} label @param {(text: string) => Promise<string>} send resolves to what was done */
  constructor(name, label, send) {
    this.#error.id = `${name}-error`;
    this.input.setAttribute("aria-describedby", this.#error.id);
    this.element = el("form", { id: name }, this.intro, el("div", { class: "row" }, el("label", {}, label, this.input), this.button), this.#done, this.#error);
    this.element.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.button.getAttribute("aria-disabled") !== "true") void this.#submit(send);
    });
  }

  /** @param {(text: string) => Promise<string>} send */
  async #submit(send) {
    const text = this.input.value;
    fill(this.#done);
    fill(this.#error);
    this.button.setAttribute("aria-disabled", "true"); // "disabled" would drop the focus
    try {
      this.input.value = ""; // a secret does not stay on the casino's page
      refuseSecret(text);
      this.input.value = text;
      fill(this.#done, await send(text));
      this.input.value = "";
    } catch (error) {
      fill(this.#error, messageOf(error));
    }
    this.button.removeAttribute("aria-disabled");
  }
}

export class SeedlogFairness extends HTMLElement {
  static observedAttributes = ["routes", "verifier"];

  #notice = el("p", { part: "notice" });
  #failure = el("p", { part: "message error", role: "alert" });
  #retry = el("button", { part: "button", hidden: "" }, "Try again");
  #seeds = el("div", {});
  #bets = el("div", { class: "bets" });
  #tagForm = new Form("tag", "Your own tag", (text) => this.#useTag(text));
  #seedForm = new Form("rotate", "Client seed", (text) => this.#rotate(text));
  #content = el("div", { hidden: "" }, this.#notice,
    el("section", { part: "section" }, el("h2", { part: "heading" }, "Your tag"), this.#tagForm.element),
    el("section", { part: "section" }, el("h2", { part: "heading" }, "Your seeds"), this.#seeds),
    el("section", { part: "section" }, el("h2", { part: "heading" }, "Play the next seed"), this.#seedForm.element),
    el("section", { part: "section" }, el("h2", { part: "heading" }, "Your bets"), this.#bets));

  #tag = "";
  /** @type {string | undefined} the hash that the next client seed is for */
  #nextHash;
  #shown = "";
  #loads = 0;
  #newestLoad = Promise.resolve();
  #timer = 0;

  constructor() {
    super();
    const sheet = new CSSStyleSheet(); // a style element would need 'unsafe-inline'
    sheet.replaceSync(STYLE);
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#failure, this.#retry, this.#content);
    fill(this.#tagForm.button, "Use this tag");
    this.#seedForm.input.placeholder = "random, if left empty";
    this.#retry.addEventListener("click", () => this.refresh());
  }

  connectedCallback() {
    this.#refreshIn(0);
  }

  attributeChangedCallback() {
    this.#refreshIn(0);
  }

  disconnectedCallback() {
    clearTimeout(this.#timer);
  }

  /**
   * Every request goes through here. Replace it to add a session's or a CSRF header.
   * @param {string} url @param {RequestInit} init
   */
  fetch(url, init) {
    return fetch(url, init);
  }

  /** Loads the state again, as after a bet. */
  refresh() {
    this.#newestLoad = this.#load(++this.#loads);
    return this.#newestLoad;
  }

  /**
   * A load that another has overtaken shows nothing, and ends with that one.
   * @param {number} load
   * @returns {Promise<void>}
   */
  async #load(load) {
    let failure = "";
    try {
      const text = await this.#ask("state");
      const verifier = readVerifier(this.getAttribute("verifier"));
      if (load !== this.#loads) return this.#newestLoad;
      if (verifier + text !== this.#shown) this.#show(readState(text), verifier);
      this.#shown = verifier + text;
      if (!this.#nextHash) this.#refreshIn(POLL_MS);
    } catch (error) {
      if (load !== this.#loads) return this.#newestLoad;
      failure = `Your seeds cannot be shown. ${messageOf(error)}`;
      this.#shown = "";
    }
    fill(this.#failure, failure);
    this.#retry.hidden = !failure;
    this.#content.hidden = Boolean(failure); // an old hash must not pass for the next
  }

  /** @param {number} delay */
  #refreshIn(delay) {
    clearTimeout(this.#timer);
    if (this.isConnected) this.#timer = setTimeout(() => this.refresh(), delay);
  }

  /** @param {string} route @param {object} [body] */
  async #ask(route, body) {
    const routes = this.getAttribute("routes");
    if (routes === null) throw new Error('The attribute "routes" is missing.');
    /** @type {RequestInit} */
    const init = { cache: "no-store", signal: /** @type {any} */ (AbortSignal).timeout(PATIENCE_MS), headers: {} }; // tsc 4.8 lacks timeout
    if (body) Object.assign(init, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
    const response = await this.fetch(`${routes.replace(/\/$/, "")}/${route}`, init).catch(() => {
      throw new Error("The casino did not answer.");
    });
    if (response.ok) return response.text();
    const refusal = await response.json().catch(() => null);
    throw new Error(typeof refusal?.message === "string" ? refusal.message : `The casino answered with status ${response.status}.`);
  }

  /** @param {string} route @param {object} body */
  async #change(route, body) {
    try {
      await this.#ask(route, body);
    } finally {
      await this.refresh(); // a change may have been made though its answer was lost
    }
    if (this.#content.hidden) throw new Error("That was sent, but no answer showed its effect. Look at your tag and seeds.");
  }

  /** @param {string} text */
  async #useTag(text) {
    const tag = readTag(text);
    if (tag === this.#tag) return "That is your tag already.";
    await this.#change("tag", { tag });
    if (tag !== this.#tag) throw new Error("The casino has not switched to your tag.");
    return "The casino says that your seeds are now under this tag.";
  }

  /** @param {string} text */
  async #rotate(text) {
    const hash = this.#nextHash;
    if (!hash) throw new Error("Your next hash is not in the log yet. Try again shortly.");
    await this.#change("rotate", { hash, client_seed: readClientSeed(text, this.#tag) });
    if (hash === this.#nextHash) throw new Error("The casino has not put that seed in play.");
    return `The casino says that the seed ${hash.slice(0, 8)}… is now in play.`;
  }

  /** @param {State} state @param {URL} verifier */
  #show(state, verifier) {
    const { operator, tag, seeds } = state;
    const next = seeds.find((seed) => seed.state === "next");
    const isPlaying = seeds.some((seed) => seed.state === "active");
    if (next?.hash !== this.#nextHash) this.#seedForm.input.value = ""; // it was pinned for another hash
    this.#tag = tag;
    this.#nextHash = next?.hash;

    fill(this.#notice, el("strong", {}, "This page is the casino's own word, and checks nothing. "),
      "Its links open a verifier at ", el("strong", {}, verifier.host), ". Trust it only if you know that the casino does not run it.");
    fill(this.#tagForm.intro,
      el("p", {}, "Your seeds are logged under the tag ", code(tag), "."),
      el("p", {}, "With a tag of your own, the casino cannot pick among seeds. ", link(verifier, { view: "play" }, "Get your tag"),
        " for the casino ", code(operator), ", and enter it here. Never enter your secret."));
    fill(this.#seeds, ...showSeeds(seeds, next, Boolean(this.#seeds.querySelector("details")?.open)));
    fill(this.#seedForm.intro,
      next && el("p", {}, link(verifier, { view: "play", operator, hash: next.hash }, "Pin the next hash"),
        " to check that it is in the log, and to get a client seed that the casino could not have known."),
      isPlaying && el("p", {}, "Rotating reveals the seed in play, so that you can check its bets."));
    fill(this.#seedForm.button, isPlaying ? "Rotate" : "Start");
    fill(this.#bets, ...showBets(state, verifier));
  }
}

if (!customElements.get("seedlog-fairness")) customElements.define("seedlog-fairness", SeedlogFairness);
