// What the user has said about single columns. The settings Ignore and Type hold it, as text
// that can also be typed, and the list of columns reads and writes them through this class.

import { formatList, parseList } from "./lists.js";

/** @typedef {{column: string, type: string}} Rule One of Ignore has no type. */

/** Reduces a name to what survives retyping it, as the server does. @param {string} name */
const folded = (name) => name.normalize().trim().split(/\s+/).join(" ").toLowerCase();

export class ColumnRules {
  #inputs;
  /** The file's columns. @type {string[]} */
  #names = [];
  /** The columns that were given a rule from the list, and not by typing. @type {Set<string>} */
  #picked = new Set();

  /** @param {HTMLInputElement} ignore @param {HTMLInputElement} type */
  constructor(ignore, type) {
    this.#inputs = { ignore, type };
  }

  /** @param {string[]} names */
  set names(names) {
    this.#names = names;
  }

  /** @param {"ignore" | "type"} setting @returns {Map<number, string>} each rule's type, by its column's index */
  read(setting) {
    return new Map(this.#rules(setting).map(({ column, type }) => [this.#find(column), type]));
  }

  /**
   * A column has one rule at most.
   * @param {number} index
   * @param {"ignore" | "type"} setting
   * @param {string | undefined} type undefined leaves the column without a rule
   */
  write(index, setting, type) {
    const name = this.#names[index];
    // A text field cannot hold a line break, and the server takes a space for one.
    const column = name.replace(/[\r\n]+/g, " ");
    this.#picked.add(column);
    this.#keep((rule) => this.#find(rule.column) !== index);
    if (type !== undefined) this.#set(setting, [...this.#rules(setting), { column, type }]);
  }

  /** Forgets the picks for columns that a new file lacks, since they could no longer be undone in the list. @param {string[]} names */
  narrowTo(names) {
    const present = new Set(names.map(folded));
    this.#keep(({ column }) => !this.#picked.has(column) || present.has(folded(column)));
  }

  /** @param {(rule: Rule) => boolean} wanted */
  #keep(wanted) {
    for (const setting of /** @type {const} */ (["ignore", "type"])) {
      const rules = this.#rules(setting);
      if (!rules.every(wanted)) this.#set(setting, rules.filter(wanted));
    }
  }

  /** @param {"ignore" | "type"} setting @returns {Rule[]} */
  #rules(setting) {
    return parseList(this.#inputs[setting].value).map((item) => {
      const at = setting === "type" ? item.lastIndexOf("=") : -1;
      return at < 0 ? { column: item, type: "" } : { column: item.slice(0, at).trim(), type: folded(item.slice(at + 1)) };
    });
  }

  /** @param {"ignore" | "type"} setting @param {Rule[]} rules */
  #set(setting, rules) {
    this.#inputs[setting].value = formatList(rules.map(({ column, type }) => (type ? `${column}=${type}` : column)));
  }

  /** By name, and failing that by position from 1. @param {string} column */
  #find(column) {
    const exact = this.#names.indexOf(column), wanted = folded(column);
    const index = exact >= 0 ? exact : this.#names.findIndex((name) => folded(name) === wanted);
    return index >= 0 || !/^\d+$/.test(column) ? index : Number(column) - 1;
  }
}
