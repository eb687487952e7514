// @ts-check
// The files that the player has dropped or picked so far. They add up until they are removed.
import { el, fill, find } from "./dom.js";

/** @typedef {import("./types").Chosen} Chosen */
/** @typedef {{name: string, files: Chosen[]}} Item a file, or a folder with all that is in it */

const MAX_FILES = 100_000;
const LISTED_ITEMS = 6;

/** @type {Item[]} */
let held = [];

export const heldFiles = () => held.flatMap((item) => item.files);

/** @param {Item} item */
const identity = ({ files }) => files.map(({ path, file }) => `${path} ${file.size} ${file.lastModified}`).sort().join("\n");

/**
 * Adds items at the end. One that is held already moves there.
 * @param {Item[]} items
 */
export function hold(items) {
  const added = new Set(items.map(identity));
  held = [...held.filter((item) => !added.has(identity(item))), ...items];
  list();
}

/** @param {Item[]} items */
export function release(items) {
  const gone = new Set(items);
  held = held.filter((item) => !gone.has(item));
  list();
}

/** @param {Item[]} items @param {string} label @param {string} spoken */
function removeButton(items, label, spoken) {
  const button = el("button", { type: "button", className: "quiet", ariaLabel: spoken }, label);
  button.onclick = () => {
    release(items);
    find("#held").dispatchEvent(new Event("removal", { bubbles: true }));
  };
  return button;
}

/** @param {Item} item */
function showItem(item) {
  const count = item.name.endsWith("/") && el("small", { className: "muted" }, ` ${item.files.length} ${item.files.length === 1 ? "file" : "files"}`);
  return el("li", {}, el("span", {}, item.name, count), removeButton([item], "Remove", `Remove ${item.name}`));
}

function list() {
  const unlisted = held.length - LISTED_ITEMS;
  const clearAll = el("li", {}, el("span", { className: "muted" }, unlisted > 0 && `and ${unlisted} more`), removeButton(held, "Clear all", "Clear all files"));
  fill(find("#held"), held.slice(-LISTED_ITEMS).map(showItem), held.length > 1 && clearAll);
}

/** @param {File} file @returns {Item} */
const single = (file) => ({ name: file.name, files: [{ path: file.name, file }] });

/** @param {number} count */
function checkCount(count) {
  if (count > MAX_FILES) throw new Error(`it has over ${MAX_FILES.toLocaleString("en")} files`);
}

/**
 * Takes a picker's files, and empties it for the next.
 * @param {HTMLInputElement} picker @returns {Promise<Item[]>}
 */
export async function picked(picker) {
  const files = [...picker.files ?? []];
  picker.value = "";
  checkCount(files.length);
  if (!files[0]?.webkitRelativePath) return files.map(single);
  return [folder(files[0].webkitRelativePath.split("/")[0], files.map((file) => ({ path: file.webkitRelativePath, file })))];
}

/**
 * Puts a folder's files in order, which browsers do not.
 * @param {string} name @param {Chosen[]} files @returns {Item}
 */
const folder = (name, files) => ({ name: `${name}/`, files: files.sort((a, b) => a.path < b.path ? -1 : 1) });

/** @param {FileSystemEntry} entry @param {Chosen[]} found */
async function walk(entry, found) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return checkCount(found.push({ path: entry.fullPath.slice(1), file }));
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) { // a reader gives a hundred entries at a time
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return;
    await Promise.all(entries.map((child) => walk(child, found)));
  }
}

/** @param {any} handle a FileSystemHandle @param {string} path @param {Chosen[]} found */
async function walkHandle(handle, path, found) {
  if (handle.kind === "file") return checkCount(found.push({ path, file: await handle.getFile() }));
  for await (const child of handle.values()) await walkHandle(child, `${path}/${child.name}`, found);
}

/**
 * Takes what was dropped. The browser hands it over only during the event, so nothing is awaited before that.
 * @param {DataTransfer} transfer @returns {Promise<Item[]>}
 */
export function dropped(transfer) {
  return Promise.all([...transfer.items].filter((item) => item.kind === "file").map(async (item) => {
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return single(/** @type {File} */ (item.getAsFile()));
    /** @type {Chosen[]} */
    const found = [];
    // Chromium lets a page on disk read no entries, and other browsers have no handles.
    const handle = location.protocol === "file:" && /** @type {any} */ (item).getAsFileSystemHandle?.();
    await (handle ? walkHandle(await handle, entry.name, found) : walk(entry, found));
    return folder(entry.name, found);
  }));
}
