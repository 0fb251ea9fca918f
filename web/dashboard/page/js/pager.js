import { setText, show } from "./dom.js";
import { count } from "./format.js";

/** A Pager keeps a long list cheap by showing only its start, and a button for more. */
export class Pager {
  #button;
  #list;
  #limit;

  /**
   * @param {HTMLElement} button
   * @param {HTMLElement} list takes the focus when the button goes
   * @param {number} limit rows to show at first; each press doubles it
   * @param {() => void} redraw
   */
  constructor(button, list, limit, redraw) {
    this.#button = button;
    this.#list = list;
    this.#limit = limit;
    button.addEventListener("click", () => {
      this.#limit *= 2;
      redraw();
    });
  }

  /** @template Item @param {Item[]} items @returns {Item[]} those to show */
  cut(items) {
    const left = items.length - this.#limit;
    show(this.#button, left > 0, this.#list);
    setText(this.#button, left > this.#limit ? `Show ${count(this.#limit)} more of ${count(left)}` : `Show ${count(left)} more`);
    return items.slice(0, this.#limit);
  }

  /** Makes room for the item at this position. @param {number} index */
  reach(index) {
    while (this.#limit <= index) this.#limit *= 2;
  }
}
