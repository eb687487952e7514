// @ts-check
// One player's seed pair through `logcli agent`: commit, start, bet and rotate.
//
//   SEEDLOG_AGENT_TOKEN=$(cat outbox.db.token) node agent.mjs [AGENT_URL] [TAG]
//
// Prints what the player needs for `logcli verify`. Needs Node 18 or later, and no package.
import { createHash, createHmac, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const [agent = "http://127.0.0.1:8470", tag = randomBytes(16).toString("hex")] = process.argv.slice(2);

/**
 * Returns the receipt, or null if the agent has stored the call for later.
 * @param {string} route
 * @param {object} body
 * @returns {Promise<string | null>}
 */
async function call(route, body) {
  const response = await fetch(`${agent}/v1/${route}`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.SEEDLOG_AGENT_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  if (response.status === 200) return answer.receipt;
  if (response.status === 202) return null;
  throw new Error(`${route}: ${response.status} ${JSON.stringify(answer)}`);
}

/**
 * For calls that commit a hash, which a player may see only once it has a receipt.
 * @param {string} route
 * @param {object} body
 */
async function untilLogged(route, body) {
  for (let tries = 0; tries < 60; tries++) {
    if (await call(route, body)) return;
    await sleep(1000);
  }
  throw new Error(`${route}: still not logged; see ${agent}/v1/status`);
}

function newSeed() {
  const seed = randomBytes(32).toString("hex");
  return { seed, hash: createHash("sha256").update(seed).digest("hex") };
}

/**
 * The built-in rules "classic".
 * @param {string} seed
 * @param {string} clientSeed
 * @param {number} nonce
 */
function roll(seed, clientSeed, nonce) {
  /** @type {string} */
  const digest = createHmac("sha256", seed).update(`${clientSeed}:${nonce}`).digest("hex");
  const fields = (digest.match(/.{5}/g) ?? []).map((digits) => parseInt(digits, 16));
  return (((fields.find((field) => field < 1_000_000) ?? 999_999) % 10_000) / 100).toFixed(2);
}

// A real casino saves each seed and its sequence number in one transaction, before these calls.
const [active, next, afterNext] = [newSeed(), newSeed(), newSeed()];
await untilLogged("commit", { hash: active.hash, rules: "classic", tag, seq: 0 });
await untilLogged("commit", { hash: next.hash, rules: "classic", tag, seq: 1 });

// The player has seen the hash, and picks a client seed. Bets need not wait for the start's receipt.
const clientSeed = randomBytes(8).toString("hex");
await call("start", { hash: active.hash, tag, client_seed: clientSeed });
const results = [0, 1, 2].map((nonce) => roll(active.seed, clientSeed, nonce));

await untilLogged("rotate", {
  hash: active.hash,
  seed: active.seed,
  bets: results.length,
  tag,
  client_seed: randomBytes(8).toString("hex"),
  next: afterNext.hash,
  seq: 2,
});

const expected = results.map((result) => `--expect ${result}`).join(" ");
console.log(`logcli verify ${active.hash} --tag ${tag} --client-seed ${clientSeed} --nonce 0-2 ${expected}`);
