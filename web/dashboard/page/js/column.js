import { ApiError } from "./api.js";
import { element } from "./dom.js";
import { Field } from "./fields.js";

/** A ColumnField offers a table's columns. Its choice lasts until the user changes it, whatever the table. */
export class ColumnField extends Field {
  #select;
  #holder;
  /** Stands for a choice that the present file lacks. @type {HTMLOptionElement | undefined} */
  #absent;

  /** @param {string} id @param {string} label @param {"file" | "table"} holder what a message calls the table */
  constructor(id, label, holder) {
    const select = element("select");
    super(id, label, "", select);
    this.#select = select;
    this.#holder = holder;
  }

  /** @param {string[]} columns */
  offer(columns) {
    const chosen = this.#select.selectedOptions[0];
    const options = [new Option("Let gaggle find it", ""), ...columns.map((name, i) => {
      // Where a name would not single the column out, its position does.
      const usable = name !== "" && columns.indexOf(name) === columns.lastIndexOf(name);
      return usable ? new Option(name, name) : new Option(`${name} (column ${i + 1})`, String(i + 1));
    })];
    const same = options.find((option) => !chosen || (option.value === chosen.value && option.text === chosen.text));
    this.#absent = same ? undefined : chosen;
    this.#select.replaceChildren(...options, ...(this.#absent ? [this.#absent] : []));
    (same ?? chosen).selected = true;
    this.blame(this.fault);
  }

  get fault() {
    if (!this.#absent?.selected) return undefined;
    return new ApiError(0, `this ${this.#holder} has no column “${this.#absent.text}”; choose the column to predict`, "label");
  }
}
