// The form's controls, made from the schema. They take any text, even for numbers:
// the server is the one judge of a value, and its refusal is shown at the field.

import { element, setAttribute, show } from "./dom.js";
import { capitalised, spaced } from "./format.js";
import { showProblem } from "./problem.js";
import { nameControl } from "./wording.js";
/** @import { Parameter } from "./types.js" */

/** What the form calls the parameter "label". */
export const LABEL = "Column to predict";

/** A Field is a control with its label, its hint and a place for what is wrong with it. */
export class Field {
  /** @param {string} id @param {string} label @param {string} hint @param {HTMLInputElement | HTMLSelectElement} control */
  constructor(id, label, hint, control) {
    this.control = control;
    this.hint = element("p", { id: `${id}-hint`, class: "hint" }, hint);
    this.problem = element("p", { id: `${id}-problem`, class: "problem" });
    this.element = element("div", { class: "field" }, element("label", { for: id }, label), control, this.problem, this.hint);
    control.id = id;
    control.setAttribute("aria-describedby", `${this.problem.id} ${this.hint.id}`);
    control.addEventListener("input", () => this.blame());
  }

  /** The text to send; "" leaves the default. */
  get value() {
    const { control } = this;
    if (control instanceof HTMLInputElement && control.type === "checkbox") return control.checked ? "true" : "";
    return control instanceof HTMLSelectElement ? control.value : control.value.trim();
  }

  get shown() {
    return !this.element.hidden;
  }

  set shown(shown) {
    show(this.element, shown);
  }

  /** @param {Error} [failure] none clears it */
  blame(failure) {
    showProblem(this.problem, failure, () => this.blame());
    setAttribute(this.control, "aria-invalid", failure ? "true" : undefined);
  }
}

/** @param {Parameter} parameter */
export function fieldFor(parameter) {
  const label = parameter.name === "label" ? LABEL : capitalised(spaced(parameter.name));
  nameControl(parameter.name, label);
  const hint = capitalised(parameter.description);
  const field = new Field(`field-${parameter.name}`, label, hint === label ? "" : hint, controlFor(parameter));
  field.element.dataset.type = parameter.type;
  return field;
}

/** @param {Parameter} parameter */
function controlFor({ type, choices = [] }) {
  if (type === "boolean") return element("input", { type: "checkbox" });
  if (type === "choice") return element("select", {}, new Option("automatic", ""), ...choices.map((choice) => new Option(choice)));
  // A phone's decimal keypad has no "e" or "-" for 1e-4, so only integers get one.
  return element("input", { type: "text", inputmode: type === "integer" ? "numeric" : "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
}

/**
 * What an empty field stands for.
 * @param {Parameter} parameter
 * @param {string | undefined} model undefined while it depends on what a path turns out to be
 */
export function placeholder(parameter, model) {
  const defaults = parameter.defaults ?? {};
  const possible = model && model in defaults ? [defaults[model]] : [parameter.default, ...Object.values(defaults)];
  if (possible.every((value) => value !== null && value === possible[0])) return String(possible[0]);
  return parameter.min === undefined && parameter.default === null ? "" : "automatic";
}
