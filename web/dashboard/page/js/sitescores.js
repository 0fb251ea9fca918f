// Each site's part in a finished job.

import { byId, element, keyedRows, setAttribute, setText, show } from "./dom.js";
import { bytes, capitalised, count, naturally } from "./format.js";
import { MEASURES } from "./measures.js";
import { Pager } from "./pager.js";
/** @import { Store } from "./store.js" */
/** @import { SiteScores } from "./types.js" */

/** @typedef {{title: string, of: (site: SiteScores) => string}} Column */
/** @typedef {{title: string, text: string}} Cell */
/** @typedef {{id: string, cells: Cell[]}} Line */

/** @param {Store} store */
export function showSiteScores(store) {
  const setHeads = keyedRows(byId("site-score-columns"), String, headCell);
  const setRows = keyedRows(byId("site-score-rows"), (/** @type {Line} */ { id }) => id, siteRow);
  const pager = new Pager(byId("site-scores-more"), byId("site-score-table"), 20, draw);

  function draw() {
    const sites = store.job(store.selected)?.sites ?? [], columns = columnsFor(sites);
    show(byId("site-scores"), sites.length > 0, byId("job-title"));
    setHeads(["Site", ...columns.map(({ title }) => title)]);
    setRows(pager.cut(sites.toSorted((a, b) => naturally(a.id, b.id)))
      .map((site) => ({ id: site.id, cells: columns.map(({ title, of }) => ({ title, text: of(site) })) })));
  }

  store.on(["jobs", "selection"], draw);
}

/** The sites measure nothing if the validation rows are in a file of the coordinator's. @param {SiteScores[]} sites @returns {Column[]} */
function columnsFor(sites) {
  /** @type {Column[]} */
  const columns = [{ title: "Training rows", of: (site) => count(site.training_rows) }];
  if (sites.some((site) => site.validation_rows > 0)) columns.push({ title: "Validation rows", of: (site) => count(site.validation_rows) });
  for (const { key, title, format } of MEASURES) {
    if (sites.some((site) => site.metrics[key] !== undefined)) columns.push({ title: capitalised(title), of: (site) => format(site.metrics[key]) });
  }
  return [...columns, { title: "Sent", of: (site) => bytes(site.bytes_sent) }];
}

/** @returns {import("./dom.js").Row<string>} */
function headCell() {
  const head = element("th", { scope: "col" });
  return {
    element: head,
    update(title) {
      setText(head, title);
      head.classList.toggle("number", title !== "Site");
    },
  };
}

/** @returns {import("./dom.js").Row<Line>} */
function siteRow() {
  const row = element("tr"), name = element("bdi"), head = element("th", { scope: "row" }, name);
  /** @type {HTMLElement[]} */
  let places = [];
  return {
    element: row,
    update({ id, cells }) {
      if (places.length !== cells.length) row.replaceChildren(head, ...(places = cells.map(() => element("td", { class: "number" }))));
      setText(name, id);
      cells.forEach(({ title, text }, i) => {
        setAttribute(places[i], "data-label", title);
        setText(places[i], text);
      });
    },
  };
}
