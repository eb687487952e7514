// @ts-check
// Runs the Go program off the page's thread, and lends it the network, the files and the page's storage.
import "./wasm_exec.js";

const TIMEOUT_MS = 60_000;
const scope = /** @type {any} */ (globalThis); // Go and DecompressionStream are not in TypeScript's library

/** @param {import("./types").FromWorker} message */
const send = (message) => scope.postMessage(message);

/** @returns {Promise<any>} the page's next message; it sends one only when the last is answered */
const receive = () => new Promise((resolve) => { onmessage = (event) => resolve(event.data); });

/**
 * The page keeps the storage, as it outlives its workers.
 * @param {import("./types").StoreCall["method"]} method
 * @returns {(key: string, value?: Uint8Array) => Promise<unknown>}
 */
const fromStore = (method) => (key, value) => new Promise((resolve, reject) => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => {
    port1.close();
    if ("failure" in data) reject(new Error(data.failure));
    else resolve(data.result);
  };
  scope.postMessage({ store: { method, key, value } }, [port2]);
});

/**
 * The only request that the program can make.
 * @param {string} url @param {Uint8Array | null} body @param {number} limit of the answer, in bytes
 */
async function fetchFromLog(url, body, limit) {
  const signal = scope.AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, { method: body ? "POST" : "GET", body, signal, credentials: "omit", referrerPolicy: "no-referrer" });
  const bounded = response.body?.pipeThrough(new TransformStream({
    transform(chunk, output) {
      if ((limit -= chunk.length) < 0) throw new Error("the answer is too large");
      output.enqueue(chunk);
    },
  }));
  const answer = new Uint8Array(await new Response(bounded).arrayBuffer());
  return { status: response.status, retryAfter: response.headers.get("Retry-After") ?? "", body: answer };
}

/** @param {string} base64 */
function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/**
 * Downloads a Go program, unless the page holds it.
 * @param {import("./types").Program} source @returns {Promise<() => Promise<void>>} what runs it
 */
async function load(source) {
  const download = "url" in source ? await fetch(source.url) : new Response(decode(source.base64));
  if (!download.ok) throw new Error(`the download of ${download.url} gave HTTP status ${download.status}`);
  const program = new Response(download.body?.pipeThrough(new scope.DecompressionStream("gzip")), { headers: { "Content-Type": "application/wasm" } });
  const go = new scope.Go();
  const { instance } = await WebAssembly.instantiateStreaming(program, go.importObject);
  return () => go.run(instance);
}

/**
 * Checks a beacon's signatures, with a second program that most verdicts never need.
 * @param {import("./types").Program} program @param {object} chain @param {Uint8Array} rounds @returns {Promise<boolean[]>}
 */
async function checkRounds(program, chain, rounds) {
  if (!scope.seedlogBeacon) (await load(program))();
  const signed = scope.seedlogBeacon(chain, rounds);
  if (!Array.isArray(signed)) throw signed ?? new Error("the check of beacons has stopped");
  return signed;
}

async function run() {
  const { policy, logURL, verifier, beacon } = await receive();
  const start = await load(verifier);
  scope.seedlogHost = {
    get: fromStore("get"),
    values: fromStore("values"),
    put: fromStore("put"),
    add: fromStore("add"),
    policy,
    logURL,
    fetch: fetchFromLog,
    beacon: checkRounds.bind(null, beacon),
    next: receive,
    /** @param {Blob} file @param {number} from @param {number} length */
    read: async (file, from, length) => new Uint8Array(await file.slice(from, from + length).arrayBuffer()),
    /** @param {string} answer */
    answer: (answer) => send({ answer }),
    /** @param {number} done @param {number} total */
    progress: (done, total) => send({ progress: done / total }),
    /** @param {string} failure */
    fail: (failure) => send({ failure }),
  };
  const ended = start();
  send({ ready: true });
  await ended;
  throw new Error("it has stopped, perhaps for want of memory");
}

run().catch((error) => send({ failure: error.message }));
