// @ts-check
// All text reaches the page through here, as text nodes. Nothing is ever parsed as HTML.

/** @typedef {Node | string | false | undefined | null | unknown[]} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {Child[]} children
 */
export function el(tag, properties, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), children);
}

/**
 * Replaces an element's children.
 * @template {Element} Parent
 * @param {Parent} parent @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {any[]} */ (children).flat(Infinity).filter(Boolean));
  return parent;
}

/** @param {string} selector of an element that the page's template has @param {ParentNode} within */
export const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));
