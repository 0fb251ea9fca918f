// A finished job's columns, by how much they matter to its model.

import { reportAddress } from "./api.js";
import { byId, element, keyedRows, meter, setAttribute, setText, show } from "./dom.js";
import { amount } from "./format.js";
import { Pager } from "./pager.js";
import { isOnSites } from "./store.js";
/** @import { Histories } from "./histories.js" */
/** @import { Store } from "./store.js" */
/** @import { Importance } from "./types.js" */

/** @typedef {Importance & {greatest: number}} Ranked */

/** @param {Store} store @param {Histories} histories */
export function showImportance(store, histories) {
  const list = byId("importance-list"), title = byId("job-title");
  const setRows = keyedRows(list, (/** @type {Ranked} */ { column }) => column, importanceRow);
  const pager = new Pager(byId("importance-more"), list, 8, draw);

  function draw() {
    const job = store.job(store.selected), { importance = [], report = false } = histories.of(store.selected) ?? {};
    show(byId("job-report"), report, title);
    setAttribute(byId("job-report"), "href", reportAddress(store.selected));
    show(byId("importance"), importance.length > 0, title);
    setText(byId("importance-measure"), job?.task === "regression" ? "RMSE" : "log loss");
    show(byId("importance-within"), Boolean(job && isOnSites(job) && !job.parameters.validate));
    setRows(pager.cut(importance).map((column) => ({ ...column, greatest: importance[0].loss })));
  }

  store.on(["jobs", "selection"], draw);
  histories.onChange(draw);
}

/** @returns {import("./dom.js").Row<Ranked>} */
function importanceRow() {
  const name = element("bdi"), bar = meter(), value = element("span", { class: "number" });
  return {
    element: element("li", {}, name, bar.element, value),
    update({ column, loss, greatest }) {
      setText(name, column);
      name.title = column;
      bar.set(loss > 0 ? loss / greatest : 0);
      setText(value, amount(loss, 3));
    },
  };
}
