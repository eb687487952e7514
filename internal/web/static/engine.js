// @ts-check
// Starts the worker, and passes it one request at a time.
import { find } from "./dom.js";
import { callStore } from "./store.js";

/** @typedef {import("./types").Answer} Answer */
/** @typedef {{files?: import("./types").Chosen[], signal?: AbortSignal, onProgress?: (share: number) => void}} Options */

/** @type {Promise<Worker> | undefined} */
let running;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * Sends a message and waits for its reply. After a failure or an abort, the worker is gone.
 * @param {Worker} worker @param {import("./types").ToWorker} message @param {Options} options
 * @returns {Promise<string>}
 */
function exchange(worker, message, { signal, onProgress }) {
  return new Promise((resolve, reject) => {
    /** @param {string} cause */
    const stop = (cause) => {
      worker.terminate();
      running = undefined;
      signal?.removeEventListener("abort", abort);
      reject(new Error(cause));
    };
    const abort = () => stop("it was interrupted");
    signal?.addEventListener("abort", abort);
    worker.onerror = () => stop("its script did not load");
    worker.onmessage = (/** @type {MessageEvent<import("./types").FromWorker>} */ { data, ports }) => {
      if ("store" in data) {
        return callStore(data.store).then((result) => ({ result }), (error) => ({ failure: error.message })).then((reply) => ports[0].postMessage(reply));
      }
      if ("progress" in data) return onProgress?.(data.progress);
      if ("failure" in data) return stop(data.failure);
      signal?.removeEventListener("abort", abort);
      resolve("answer" in data ? data.answer : "");
    };
    worker.postMessage(message);
  });
}

/**
 * Says where a file of static/ is. A page that is one file holds each under its name.
 * @param {string} name @returns {import("./types").Program}
 */
function locate(name) {
  const base64 = document.getElementById(name)?.textContent;
  return base64 ? { base64 } : { url: new URL(name, import.meta.url).href };
}

/** A worker from a blob inherits the page's Content-Security-Policy. From disk, it cannot be a module. */
function newWorker() {
  const script = locate("worker.js");
  const source = "url" in script ? `import ${JSON.stringify(script.url)};` : atob(script.base64);
  return new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), { type: "url" in script ? "module" : "classic" });
}

/** Loads the program, which trusts the policy that is written into the page and no other. */
async function start() {
  const { policy = "", log = "" } = find("#trust").dataset;
  const logURL = new URL(log, location.href).href.replace(/\/$/, "");
  const worker = newWorker();
  await exchange(worker, { policy, logURL, verifier: locate("verifier.wasm.gzip"), beacon: locate("beacon.wasm.gzip") }, {});
  return worker;
}

/**
 * Asks the Go program. Whatever goes wrong comes back as an answer too.
 * @param {import("./types").Request} request @param {Options} [options]
 * @returns {Promise<Answer>}
 */
export function ask(request, options = {}) {
  /** @type {Promise<Answer>} */
  const answer = queue.then(async () => {
    const worker = await (running ??= start());
    if (options.signal?.aborted) throw new Error("it was interrupted");
    return JSON.parse(await exchange(worker, { request: JSON.stringify(request), files: options.files ?? [] }, options));
  }).catch((error) => ({
    state: "unchecked",
    headline: "The verifier could not run",
    detail: `Nothing was checked (${error.message}). Try again, or use a current browser or logcli.`,
  }));
  return (queue = answer);
}

running = start();
running.catch(() => {}); // the first request tries again, and reports
