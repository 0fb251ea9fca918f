// What an inspection says of each site's rows, and of where the sites differ.

import { byId, element, keyedRows, setText, show } from "./dom.js";
import { capitalised, plural, share } from "./format.js";
/** @import { InspectedSite, Inspection } from "./types.js" */

/** Returns a function that shows an inspection. One of an upload has nothing to compare. */
export function siteComparison() {
  const setSites = keyedRows(byId("site-shares"), String, line), setDifferences = keyedRows(byId("site-differences"), String, line);
  return (/** @type {Inspection | undefined} */ inspection) => {
    const { sites = [], differences = [] } = inspection ?? {};
    show(byId("site-comparison"), sites.length > 0);
    show(byId("sites-alike"), sites.length > 1 && differences.length === 0);
    setSites(sites.map(describe));
    setDifferences(differences.map(capitalised));
  };
}

/** @param {InspectedSite} site */
function describe({ id, rows, classes = [] }) {
  const MOST_CLASSES = 4;
  const commonest = classes.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count);
  // The same order at every site makes the shares easy to compare.
  const shares = classes.filter((named) => commonest.slice(0, MOST_CLASSES).includes(named)).map(({ value, count }) => `“${value}” ${share(count / rows)}`);
  if (commonest.length > MOST_CLASSES) shares.push("…");
  return [`${id}: ${plural(rows, "row")}`, shares.join(", ")].filter(Boolean).join(" · ");
}

/** @returns {import("./dom.js").Row<string>} */
function line() {
  const place = element("bdi");
  return { element: element("li", {}, place), update: (text) => setText(place, text) };
}
