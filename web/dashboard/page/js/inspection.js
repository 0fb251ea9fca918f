// A table's columns, as training would read them, with controls to leave one out or change its type.

import * as api from "./api.js";
import { byId, element, keyedRows, setAttribute, setText, show } from "./dom.js";
import { amount, capitalised, count, plural, share } from "./format.js";
import { Pager } from "./pager.js";
import { showProblem } from "./problem.js";
import { siteComparison } from "./sitecomparison.js";
import { reworded } from "./wording.js";
/** @import { ColumnRules } from "./rules.js" */
/** @import { InspectedColumn, Inspection } from "./types.js" */

/** @typedef {{column: InspectedColumn, index: number, inspection: Inspection, ignored: boolean, type: string}} Listed */

const TYPES = { number: "as number", category: "as category", date: "as date", "date-dmy": "as date, day first", "date-mdy": "as date, month first" };

export class ColumnList {
  #rules;
  #setRows;
  #setNotes = keyedRows(byId("column-notes"), String, noteRow);
  #compareSites = siteComparison();
  #pager = new Pager(byId("columns-more"), byId("column-list"), 50, () => this.#draw());
  /** @type {{data: string, inspection: Inspection} | undefined} */
  #shown;
  /** The settings of the latest request, as JSON. */
  #asked = "";
  #reading = new AbortController();

  /** @param {ColumnRules} rules */
  constructor(rules) {
    this.#rules = rules;
    this.#setRows = keyedRows(byId("column-list"), (/** @type {Listed} */ { index }) => String(index), () => columnRow(rules));
  }

  /**
   * Reads the table again if the settings have changed. Train does not wait for it.
   * @param {Record<string, string> | undefined} settings an upload or a table at sites, and how to read it; none hides the list
   * @param {string} [name] the table's
   * @param {string} [edition] changes when the same settings could give another answer
   * @returns {Promise<string[] | undefined>} the columns, if it has read them
   */
  async update(settings, name, edition = "") {
    const asked = settings ? JSON.stringify(settings) + edition : "";
    show(byId("columns"), Boolean(settings));
    if (asked === this.#asked) return;
    this.#asked = asked;
    this.#reading.abort();
    if (!settings) return;
    const { signal } = (this.#reading = new AbortController());
    if (settings.data !== this.#shown?.data) this.#shown = undefined;
    this.#draw(true);

    const outcome = await api.inspect(settings, signal).catch(api.asApiError);
    if (signal.aborted) return;
    // What the list says of the sites would be of other sites than those now chosen.
    if (this.#shown) this.#shown.inspection = { ...this.#shown.inspection, sites: undefined, differences: undefined };
    if (outcome instanceof api.ApiError) {
      this.#draw(false);
      showProblem(byId("columns-problem"), outcome, () => {
        showProblem(byId("columns-problem"));
        if (signal.aborted) return;
        this.#asked = "";
        this.update(settings, name, edition);
      });
      return;
    }
    // The file's name starts every message, and is on show just above.
    const unnamed = (/** @type {string} */ message) => capitalised(message.startsWith(`${name}: `) ? message.slice(`${name}: `.length) : message);
    // Where the table could not be read, the list stays as it was, so that the choice at fault can be undone in it.
    if (outcome.columns.length > 0) {
      this.#shown = { data: settings.data, inspection: { ...outcome, notes: outcome.notes.map(unnamed) } };
      this.#rules.names = outcome.columns.map(({ name }) => name);
    }
    this.#draw(false);
    const faults = outcome.faults.map(unnamed).join(". ");
    // An absent site stops an inspection, but only delays a job.
    if (faults) showProblem(byId("columns-problem"), new Error(outcome.awaited ? faults : `training would stop. ${faults}`));
    return outcome.columns.length > 0 ? outcome.columns.map((column) => column.name) : undefined;
  }

  /** @param {boolean} [busy] whether a request is under way, if that has changed */
  #draw(busy) {
    const inspection = this.#shown?.inspection;
    if (busy !== undefined) {
      const used = inspection?.columns.filter((column) => column.used).length ?? 0;
      const summary = inspection ? `${count(used)} of ${count(inspection.columns.length)} used · ${plural(inspection.rows, "row")}` : "";
      setText(byId("columns-summary"), busy ? "reading the table…" : summary);
      setAttribute(byId("columns"), "aria-busy", busy ? "true" : undefined);
      showProblem(byId("columns-problem"));
    }
    const ignored = this.#rules.read("ignore"), types = this.#rules.read("type");
    const listed = inspection?.columns.map((column, index) => ({ column, index, inspection, ignored: ignored.has(index), type: types.get(index) ?? "" }));
    show(byId("column-table"), Boolean(inspection));
    this.#setRows(this.#pager.cut(listed ?? []));
    this.#setNotes(inspection?.notes ?? []);
    this.#compareSites(inspection);
  }
}

/** @returns {import("./dom.js").Row<string>} */
function noteRow() {
  const text = element("bdi");
  return { element: element("li", {}, text), update: (note) => setText(text, reworded(note)) };
}

/** @param {ColumnRules} rules @returns {import("./dom.js").Row<Listed>} */
function columnRow(rules) {
  const name = element("bdi", { class: "name" }), values = element("bdi", { class: "hint" }), use = element("span", { class: "use" });
  const found = new Option("", ""), ignore = element("input", { type: "checkbox" });
  const select = element("select", {}, found, ...Object.entries(TYPES).map(([value, text]) => new Option(text, value)));
  const row = element("li", {}, name, select, element("label", {}, ignore), values, use);
  let at = 0;
  // The form hears of these events next, and asks for the table to be read again.
  select.addEventListener("input", () => rules.write(at, "type", select.value || undefined));
  ignore.addEventListener("input", () => rules.write(at, "ignore", ignore.checked ? "" : undefined));
  return {
    element: row,
    update({ column, index, inspection, ignored, type }) {
      at = index;
      setText(name, column.name);
      setAttribute(select, "aria-label", `Type of ${column.name}`);
      setAttribute(ignore, "aria-label", `Ignore ${column.name}`);
      setText(found, type ? "automatic" : column.type);
      select.value = type in TYPES ? type : "";
      ignore.checked = ignored;
      ignore.disabled = column.label && !ignored;
      setText(values, [describeValues(column, inspection.rows), column.missing > 0 && `${share(column.missing)} missing`].filter(Boolean).join(" · "));
      row.dataset.use = column.label ? "label" : column.used && !ignored ? "feature" : "none";
      setText(use, describeUse(column, inspection, ignored));
    },
  };
}

/** @param {InspectedColumn} column @param {number} rows */
function describeValues({ min, max, from, to, distinct, commonest = [] }, rows) {
  if (min !== undefined) return `${amount(min, 8, false)} to ${amount(max, 8, false)}`;
  if (from) return `${from} to ${to}`;
  if (!distinct) return "";
  const examples = commonest.slice(0, 3).map(({ value, count }) => `${value.length > 24 ? `${value.slice(0, 23)}…` : value} ${share(count / rows)}`);
  return [plural(distinct, "value"), examples.join(", ")].filter(Boolean).join(": ");
}

/** @param {InspectedColumn} column @param {Inspection} inspection @param {boolean} ignored */
function describeUse(column, { task }, ignored) {
  if (column.label) return task ? `To be predicted, as a ${task === "regression" ? "number" : "class"}` : "To be predicted";
  if (ignored) return "Left out";
  return column.used || !column.why ? "" : capitalised(`left out: ${reworded(column.why)}`);
}
