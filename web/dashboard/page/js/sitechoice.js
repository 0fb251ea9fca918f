// The form's fields for a table at sites. They follow the sites as these come and go.

import { ColumnField } from "./column.js";
import { element, keyedRows, setText } from "./dom.js";
import { Field, LABEL } from "./fields.js";
import { parseList } from "./lists.js";
/** @import { Site } from "./types.js" */

const PREFIX = "site:";

/** The server reads a whole number as how many sites to wait for. @param {string} text */
const isCount = (text) => /^[-+]?\d+$/.test(text);

/** A comma keeps the id 7 from being a count. @param {string[]} ids */
const listOf = (ids) => ids.join(",") + (isCount(ids.join(",")) ? "," : "");

export class SiteChoice {
  #select = element("select");
  table = new Field("field-site-table", "Table", "Its rows stay at the sites", this.#select);
  column = new ColumnField("field-site-column", LABEL, "table");

  #chosen;
  #setBoxes;
  /** @type {Site[]} */
  #sites = [];
  /** Until the user has chosen, every site that offers the table is named, so that one which is away is waited for. */
  #chosenByUser = false;
  /** The columns on offer. Those that an inspection has found outrank the sites' own, as it reads with the job's settings. @type {{data: string, names: string[], inspected: boolean}} */
  #columns = { data: "", names: [], inspected: false };

  /** @param {Field} chosen the field of the parameter "sites", which gains a box for each site */
  constructor(chosen) {
    this.#chosen = chosen;
    const boxes = element("div", { id: "site-boxes", role: "group", "aria-label": "Sites that offer the table" });
    this.#setBoxes = keyedRows(boxes, (/** @type {Site} */ { id }) => id, () => this.#box());
    chosen.problem.after(boxes);
    setText(chosen.hint, "Which sites take part, or how many to wait for");
    chosen.control.addEventListener("input", () => {
      this.#chosenByUser = true;
      this.#draw();
    });
    this.#select.addEventListener("input", () => {
      this.#chosenByUser = false;
      this.#draw();
    });
  }

  /** @param {Site[]} sites */
  offer(sites) {
    this.#sites = sites;
    // A restarted coordinator has forgotten its sites, and the choice must outlast that.
    const before = this.table.value, offered = sites.flatMap(({ tables }) => tables.map(({ name }) => PREFIX + name));
    const all = [...new Set([...offered, before])].filter(Boolean).sort();
    if (all.join() !== [...this.#select.options].map(({ value }) => value).join()) {
      this.#select.replaceChildren(...all.map((data) => new Option(data, data, false, data === before)));
    }
    this.#draw();
  }

  get columns() {
    return this.#columns.names;
  }

  /** @param {string[]} names what an inspection of the chosen table has found */
  set columns(names) {
    this.#offerColumns(names, true);
  }

  /** It changes when a site that takes part comes or goes, which makes an inspection stale. */
  get attendance() {
    const named = this.#named;
    return this.#offering.filter(({ id }) => named.length === 0 || named.includes(id)).map(({ id, since }) => `${id} ${since}`).join();
  }

  get #named() {
    return isCount(this.#chosen.value) ? [] : parseList(this.#chosen.value);
  }

  get #offering() {
    return this.#sites.filter((site) => this.#tableOf(site));
  }

  /** @param {Site} site */
  #tableOf(site) {
    return site.tables.find(({ name }) => PREFIX + name === this.table.value);
  }

  #draw() {
    const offering = this.#offering;
    if (!this.#chosenByUser) {
      // A site that has been named stays so, though a restarted coordinator may not know it yet.
      const kept = this.#columns.data === this.table.value ? this.#named : [];
      this.#chosen.control.value = listOf([...new Set([...kept, ...offering.map(({ id }) => id)])].sort());
    }
    this.#setBoxes(offering);
    if (this.#columns.data !== this.table.value || (!this.#columns.inspected && offering.length > 0)) {
      this.#offerColumns([...new Set(offering.flatMap((site) => this.#tableOf(site)?.columns ?? []))], false);
    }
  }

  /** @param {string[]} names @param {boolean} inspected */
  #offerColumns(names, inspected) {
    // Replacing the options would close a list that the user has open.
    if (JSON.stringify(names) !== JSON.stringify(this.#columns.names)) this.column.offer(names);
    this.#columns = { data: this.table.value, names, inspected };
  }

  /** @returns {import("./dom.js").Row<Site>} */
  #box() {
    const box = element("input", { type: "checkbox" }), name = element("bdi"), away = element("span", { class: "muted" });
    // The form hears of this event next, and inspects the table at the sites that are now chosen.
    box.addEventListener("input", () => {
      const others = this.#named.filter((id) => id !== box.value);
      this.#chosen.control.value = listOf(box.checked ? [...others, box.value].sort() : others);
      this.#chosenByUser = true;
      this.#chosen.blame();
    });
    return {
      element: element("label", {}, box, name, away),
      update: ({ id, state }) => {
        box.value = id;
        box.checked = this.#named.includes(id);
        setText(name, id);
        setText(away, state === "away" ? "(away)" : "");
      },
    };
  }
}
