// @ts-check
// The player's secret, pins and last checkpoint, as bytes by key in IndexedDB.

const VERSION = 1;

/** @type {Promise<IDBDatabase> | undefined} */
let opened;

/** @returns {Promise<IDBDatabase>} */
function open() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("seedlog", VERSION);
    request.onupgradeneeded = () => request.result.createObjectStore("kept");
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * Runs one transaction, and gives its request's result once all of it is durable.
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(kept: IDBObjectStore) => IDBRequest<T>} work
 * @returns {Promise<T>}
 */
async function transact(mode, work) {
  try {
    const transaction = (await (opened ??= open())).transaction("kept", mode, { durability: "strict" });
    const request = work(transaction.objectStore("kept"));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch (error) {
    opened = undefined;
    const { name } = /** @type {Error} */ (error);
    throw new Error(name === "VersionError"
      ? "this site's storage was written by a newer verifier: reload the page, or ask its host to upgrade"
      : `the browser refuses this site its storage (${name}): allow site data for it, or free some space`);
  }
}

const durable = {
  /** @param {string} key */
  get: (key) => transact("readonly", (kept) => kept.get(key)),
  /** @param {string} prefix */
  values: (prefix) => transact("readonly", (kept) => kept.getAll(IDBKeyRange.bound(prefix, prefix + "\uffff"))),
  /** @param {string} key @param {Uint8Array} value */
  put: (key, value) => transact("readwrite", (kept) => kept.put(value, key)),
  /** @param {string} key @param {Uint8Array} value */
  add: (key, value) => transact("readwrite", (kept) => {
    const count = kept.count(key);
    count.onsuccess = () => count.result || kept.add(value, key);
    return count;
  }),
};

/** @type {Map<string, Uint8Array>} */
const memory = new Map();

/** Stands in where a browser gives a page on disk no storage. It is gone with the page. */
const fleeting = {
  /** @param {string} key */
  get: (key) => memory.get(key),
  /** @param {string} prefix */
  values: (prefix) => [...memory].filter(([key]) => key.startsWith(prefix)).map(([, value]) => value),
  /** @param {string} key @param {Uint8Array} value */
  put: (key, value) => void memory.set(key, value),
  /** @param {string} key @param {Uint8Array} value */
  add: (key, value) => void (memory.has(key) || memory.set(key, value)),
};

/** Whether nothing outlasts the page. A hosted page gives an error instead, as its player can allow the storage. */
export const isForgetful = location.protocol !== "file:" ? Promise.resolve(false)
  : (opened = open()).then(() => false, (error) => error.name !== "VersionError");

/** @param {import("./types").StoreCall} call */
export async function callStore({ method, key, value }) {
  return (await isForgetful ? fleeting : durable)[method](key, /** @type {Uint8Array} */ (value));
}
