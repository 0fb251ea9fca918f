// The table of sites, and what each offers.

import { byId, element, keyedRows, setState, setText, show } from "./dom.js";
import { clock, plural, tally } from "./format.js";
import { Pager } from "./pager.js";
/** @import { Store } from "./store.js" */
/** @import { Site, SiteTable } from "./types.js" */

/** @param {Store} store */
export function showSites(store) {
  const setRows = keyedRows(byId("site-rows"), (/** @type {Site} */ { id }) => id, siteRow);
  const pager = new Pager(byId("sites-more"), byId("sites"), 50, draw);

  function draw() {
    const { sites } = store;
    show(byId("sites-card"), sites.length > 0, byId("nodes-title"));
    setText(byId("sites-summary"), [plural(sites.length, "site"), ...tally(sites, ["away"])].join(" · "));
    // Those that are away hold jobs up, so they must not be on a later page.
    setRows(pager.cut(sites.toSorted((a, b) => Number(b.state === "away") - Number(a.state === "away"))));
  }

  store.on(["sites"], draw);
}

/** @returns {import("./dom.js").Row<Site>} */
function siteRow() {
  const id = element("bdi"), address = element("span", { class: "muted" });
  const state = element("span", { class: "state" }), since = element("span", { class: "muted" });
  const tls = element("td", { "data-label": "TLS" }), version = element("bdi"), tables = element("div");
  const setTables = keyedRows(tables, (/** @type {SiteTable} */ { name }) => name, tableRow);
  return {
    element: element("tr", {},
      element("th", { scope: "row" }, id, " ", address),
      element("td", { "data-label": "State" }, state, " ", since),
      tls,
      element("td", { "data-label": "Version" }, version),
      element("td", { "data-label": "Tables" }, tables)),
    update(site) {
      setText(id, site.id);
      setText(address, site.address);
      setState(state, site.state);
      setText(since, `since ${clock(site.since)}`);
      setText(tls, site.tls ? "yes" : "no");
      setText(version, site.version);
      setTables(site.tables);
    },
  };
}

/** @returns {import("./dom.js").Row<SiteTable>} */
function tableRow() {
  const name = element("bdi"), width = element("span", { class: "muted" }), list = element("ul", { class: "site-columns" });
  const details = element("details", {}, element("summary", {}, name, " ", width), list);
  const setColumns = keyedRows(list, String, columnRow);
  /** @type {string[]} */
  let columns = [];
  // Many sites with wide tables would make too many elements, so only an open list is filled.
  const fill = () => setColumns(details.open ? columns : []);
  details.addEventListener("toggle", fill);
  return {
    element: details,
    update(table) {
      ({ columns } = table);
      setText(name, table.name);
      setText(width, plural(columns.length, "column"));
      fill();
    },
  };
}

/** @returns {import("./dom.js").Row<string>} */
function columnRow() {
  const name = element("bdi");
  return { element: element("li", {}, name), update: (column) => setText(name, column) };
}
