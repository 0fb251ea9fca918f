import { ApiError } from "./api.js";
import { element } from "./dom.js";
import { Field } from "./fields.js";

/** A ColumnField offers an upload's columns. Its choice lasts until the user changes it, whatever is uploaded. */
export class ColumnField extends Field {
  #select;
  /** Stands for a choice that the present file lacks. @type {HTMLOptionElement | undefined} */
  #absent;

  /** @param {string} id @param {string} label */
  constructor(id, label) {
    const select = element("select");
    super(id, label, "", select);
    this.#select = select;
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
    return new ApiError(0, `this file has no column “${this.#absent.text}”; choose the column to predict`, "label");
  }
}
