// Building and updating elements. Strings only ever become text nodes, and an update
// touches only what differs, so that focus, selection and scroll stay where they are.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page has no such element: ${id}`);
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {...(Node | string)} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {Element} target @param {string} text */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @param {Element} target @param {string} name @param {string | undefined} value undefined removes it */
export function setAttribute(target, name, value) {
  if (value === undefined) target.removeAttribute(name);
  else if (target.getAttribute(name) !== value) target.setAttribute(name, value);
}

/**
 * @param {HTMLElement} target
 * @param {boolean} shown
 * @param {HTMLElement} [heir] takes the focus if the target vanishes while it has it
 */
export function show(target, shown, heir) {
  if (!shown && target.contains(document.activeElement)) heir?.focus({ preventScroll: true });
  target.toggleAttribute("hidden", !shown);
}

/** @param {HTMLElement} badge @param {string} state picks the colour @param {string} [text] */
export function setState(badge, state, text = state) {
  setAttribute(badge, "data-state", state);
  setText(badge, text);
}

/** A bar that repeats a number which is also there as text. */
export function meter() {
  const fill = element("span");
  return {
    element: element("span", { class: "meter", "aria-hidden": "true" }, fill),
    /** @param {number} share from 0 to 1; NaN counts as 0 */
    set(share) {
      fill.style.width = `${100 * Math.min(1, share || 0)}%`;
    },
  };
}

/** Tells screen readers. It is for rare events, never for progress. @param {string} text */
export function announce(text) {
  byId("announcer").textContent = text;
}

/** @template Item @typedef {{element: HTMLElement, update: (item: Item) => void}} Row */

/**
 * Returns a function that makes the parent's children match a list of items. An
 * item keeps its row for as long as its key is in the list.
 * @template Item
 * @param {HTMLElement} parent
 * @param {(item: Item) => string} keyOf
 * @param {() => Row<Item>} makeRow
 * @returns {(items: Item[]) => void}
 */
export function keyedRows(parent, keyOf, makeRow) {
  /** @type {Map<string, Row<Item>>} */
  const rows = new Map();
  return (items) => {
    const wanted = new Map(items.map((item) => [keyOf(item), item]));
    for (const [key, row] of rows) {
      if (wanted.has(key)) continue;
      row.element.remove();
      rows.delete(key);
    }
    let next = parent.firstElementChild;
    for (const [key, item] of wanted) {
      const row = rows.get(key) ?? makeRow();
      rows.set(key, row);
      row.update(item);
      if (row.element === next) next = next.nextElementSibling;
      else parent.insertBefore(row.element, next);
    }
  };
}

/**
 * Returns a function that fills a description list with [term, value] pairs.
 * @param {HTMLElement} list
 */
export function termRows(list) {
  return keyedRows(list, (/** @type {string[]} */ [term]) => term, () => {
    const term = element("dt"), value = element("dd");
    return {
      element: element("div", {}, term, value),
      update(pair) {
        setText(term, pair[0]);
        setText(value, pair[1]);
      },
    };
  });
}
