// @ts-check
// Signs entries and verifies their receipts with no agent, as docs/protocol.md describes.
//
//   logcli rules show classic --json > classic.json
//   node direct.mjs POLICY_FILE OPERATOR KEY_FILE classic.json
//
// Prints what the player needs for `logcli verify`. Needs Node 18 or later, and no package. It
// has no outbox: a casino that works this way keeps each call in its own database until it is logged.
import assert from "node:assert/strict";
import { createHash, createHmac, createPrivateKey, createPublicKey, randomBytes, sign, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const [policyFile, operator, keyFile, rulesFile] = process.argv.slice(2);
assert(rulesFile, "usage: node direct.mjs POLICY_FILE OPERATOR KEY_FILE RULES_JSON");

/** @param {...(string | Uint8Array)} parts */
const sha256 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();

/**
 * @param {string} name
 * @param {Buffer} publicKey
 */
const keyID = (name, publicKey) => sha256(`${name}\n`, Uint8Array.of(1), publicKey).subarray(0, 4);

const listed = /^[ \t]*log[ \t]+([^+\s]+)\+[0-9a-f]{8}\+(\S+)[ \t]+(\S+)/m.exec(readFileSync(policyFile, "utf8"));
assert(listed, "the policy has no log line with a URL");
const [, origin, encodedLogKey, logURL] = listed;
const rawLogKey = Buffer.from(encodedLogKey, "base64").subarray(1);
const logKey = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: rawLogKey.toString("base64url") } });

const key = createPrivateKey(readFileSync(keyFile));
const ownID = keyID(operator, Buffer.from(key.export({ format: "jwk" }).x ?? "", "base64url"));

/** @param {string[]} statements */
function signNote(statements) {
  const text = [`seedlog/v1 ${origin} ${operator}`, ...statements, ""].join("\n");
  return `${text}\n— ${operator} ${Buffer.concat([ownID, sign(null, Buffer.from(text), key)]).toString("base64")}\n`;
}

/**
 * Checks the log's signature. A fresh checkpoint has no cosignature yet.
 * @param {string} text
 * @param {string} signatures
 */
function openCheckpoint(text, signatures) {
  const [name, size, root] = text.split("\n");
  const signed = signatures.split("\n").some((line) => {
    const [, signer, encoded = ""] = line.split(" ");
    const raw = Buffer.from(encoded, "base64");
    const isLogs = signer === origin && raw.subarray(0, 4).equals(keyID(origin, rawLogKey));
    return isLogs && verify(null, Buffer.from(`${text}\n`), logKey, raw.subarray(4));
  });
  assert(signed && name === origin, "the checkpoint is not the log's");
  return { size: BigInt(size), root: Buffer.from(root, "base64") };
}

/**
 * Throws unless the receipt proves that the statement is logged under the operator's name.
 * @param {string} receipt
 * @param {string} statement
 */
function verifyReceipt(receipt, statement) {
  const [proof, checkpoint, signatures] = receipt.split("\n\n");
  const { size, root } = openCheckpoint(checkpoint, signatures);
  const [header, extra, index, ...path] = proof.split("\n");
  assert.equal(header, "c2sp.org/tlog-proof@v1");
  const entry = Buffer.from(extra.slice("extra ".length), "base64");

  let hash = sha256(Uint8Array.of(0), entry);
  let [i, n] = [BigInt(index.slice("index ".length)), size - 1n];
  assert(i >= 0n && i <= n, "the index is outside the tree");
  for (const sibling of path.map((line) => Buffer.from(line, "base64"))) {
    assert(n > 0n, "the path is too long");
    if (i % 2n === 1n || i === n) {
      hash = sha256(Uint8Array.of(1), sibling, hash);
      while (i % 2n === 0n && i !== 0n) [i, n] = [i / 2n, n / 2n];
    } else {
      hash = sha256(Uint8Array.of(1), hash, sibling);
    }
    [i, n] = [i / 2n, n / 2n];
  }
  assert(n === 0n && hash.equals(root), "the path does not lead to the root");

  const [, noteHeader, ...lines] = entry.toString().split("\n\n")[0].split("\n");
  assert(noteHeader === `seedlog/v1 ${origin} ${operator}` && lines.includes(statement), "the receipt is for something else");
}

/**
 * Logs statements as one entry. A repeat changes nothing, so sending again is always safe.
 * @param {...string} statements
 */
async function submit(...statements) {
  const body = signNote(statements);
  for (let tries = 0; tries < 10; tries++) {
    const response = await fetch(`${logURL}/v1/entries`, { method: "POST", body, signal: AbortSignal.timeout(10_000) }).catch(() => null);
    if (response?.status === 200) {
      const answer = await response.json();
      statements.forEach((statement, line) => verifyReceipt(answer.receipts[answer.receipt_of[line]], statement));
      return;
    }
    if (response && response.status !== 429 && response.status < 500) throw new Error(await response.text());
    await sleep(1000 * (Number(response?.headers.get("retry-after")) || 1));
  }
  throw new Error(`cannot reach the log at ${logURL}`);
}

/**
 * @param {any} value
 * @returns {string}
 */
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const members = Object.keys(value).sort().map((name) => `"${name}":${canonical(value[name])}`);
  return `{${members.join(",")}}`;
}

const rules = canonical(JSON.parse(readFileSync(rulesFile, "utf8")).document);
const tag = randomBytes(16).toString("hex");
const channel = sha256(`seedlog/v1 channel\n${operator}\n${tag}`).toString("hex");
const seed = randomBytes(32).toString("hex");
const hash = sha256(seed).toString("hex");

await submit(`rules ${rules}`);
await submit(`commit ${hash} ${channel} 0 ${sha256(rules).toString("hex")}`);

// Only now may the player see the hash.
const clientSeed = randomBytes(8).toString("hex");
const digest = createHmac("sha256", tag).update(`seedlog/v1 client seed\n${hash}\n${clientSeed}`).digest("hex");
await submit(`start ${hash} 0 client ${digest}`);

// After the last bet has settled. The log would keep a wrong seed as evidence, for good.
assert.equal(sha256(seed).toString("hex"), hash);
await submit(`reveal ${hash} ${seed} 3`);

console.log(`logcli verify ${hash} --tag ${tag} --client-seed ${clientSeed} --nonce 0-2`);
