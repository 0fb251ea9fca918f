// The table of compute nodes.

import { byId, element, keyedRows, meter, setState, setText, show } from "./dom.js";
import { clock, compact, count, naturally, plural, tally } from "./format.js";
import { Pager } from "./pager.js";
/** @import { Store } from "./store.js" */
/** @import { ComputeNode } from "./types.js" */

const SEARCH_FROM = 10;

/** @param {Store} store */
export function showNodes(store) {
  const table = byId("nodes"), search = byId("nodes-search", HTMLInputElement);
  let fastest = 0;
  const setRows = keyedRows(byId("node-rows"), (/** @type {ComputeNode} */ node) => node.address, () => nodeRow(() => fastest));
  const pager = new Pager(byId("nodes-more"), table, 50, draw);

  function draw() {
    const { nodes } = store, wanted = search.value.trim().toLowerCase();
    const matching = nodes
      .filter((node) => `${node.id} ${node.address} ${kindOf(node)} ${remarks(node)} ${node.state}`.toLowerCase().includes(wanted))
      .sort((a, b) => Number(Boolean(b.lost)) - Number(Boolean(a.lost)) || naturally(nameOf(a), nameOf(b)));
    fastest = nodes.reduce((most, node) => Math.max(most, node.rows_per_second ?? 0), 0);
    setRows(pager.cut(matching));
    show(table, matching.length > 0);
    show(byId("nodes-unmatched"), nodes.length > 0 && matching.length === 0);
    if (nodes.length >= SEARCH_FROM) show(search, true);
    const present = nodes.filter((node) => !node.lost).length;
    setText(byId("nodes-summary"), nodes.length ? [plural(present, "node"), ...tally(nodes, ["busy", "refusing", "down", "lost"])].join(" · ") : "");

    show(byId("nodes-empty"), !nodes.some((node) => node.member && node.address !== "local"));
    const waiting = store.sites.length > 0 ? "jobs that are not on sites" : "jobs";
    setText(byId("nodes-advice"), store.server?.local
      ? "The coordinator trains in its own process. To add a node, run:"
      : `There is no node, so ${waiting} will wait. Start the coordinator with --local, or add a node:`);
    const token = store.server?.token ? " --token TOKEN" : "";
    setText(byId("join-command"), `gaggle compute 9091 0 --join ${location.hostname}:${store.server?.thrift_port}${token}`);
  }

  search.addEventListener("input", draw);
  store.on(["nodes"], draw);
  store.on(["sites"], () => byId("nodes-empty").hidden || draw());
}

/** @param {ComputeNode} node */
const nameOf = (node) => node.id || node.address;

/** @param {ComputeNode} node */
function kindOf(node) {
  if (!node.kind) return "unknown";
  return node.kind === "python" ? "Python" : "Go";
}

/** @param {ComputeNode} node */
function remarks(node) {
  const role = node.address === "local" ? "the coordinator itself" : !node.member && !node.lost && "a Thrift client's";
  return [nameOf(node) !== node.address && node.address, role, node.slow && "slow"].filter(Boolean).join(" · ");
}

/** @param {() => number} fastest @returns {import("./dom.js").Row<ComputeNode>} */
function nodeRow(fastest) {
  const name = element("bdi"), remark = element("span", { class: "muted" }), failure = element("bdi", { class: "failure" });
  const kind = element("span", { class: "tag" }), kernel = element("span", { class: "muted" });
  const state = element("span", { class: "state" }), detail = element("span", { class: "muted" });
  const speed = element("span"), speedBar = meter();
  const [done, refusals, failures] = ["Tasks done", "Refusals", "Failures"].map((label) => element("td", { class: "number", "data-label": label }));
  return {
    element: element("tr", {},
      element("th", { scope: "row" }, name, " ", remark, failure),
      element("td", { "data-label": "Kind" }, kind, " ", kernel),
      element("td", { "data-label": "State" }, state, " ", detail),
      element("td", { "data-label": "Rows a second" }, element("span", { class: "gauge" }, speed, speedBar.element)),
      done, refusals, failures),
    update(node) {
      setText(name, nameOf(node));
      setText(remark, remarks(node));
      setText(failure, node.last_error ? `Last failure: ${node.last_error}` : "");
      setText(kind, kindOf(node));
      kind.dataset.kind = kindOf(node);
      kind.title = node.version ? `gaggle ${node.version}` : "";
      setText(kernel, node.kernel === "go" ? "plain" : node.kernel ?? "");
      setState(state, node.state);
      setText(detail, node.lost ? clock(node.lost) : node.slots ? `${node.running}/${node.slots}` : "");
      detail.title = node.lost ? "When it stopped answering" : "Tasks that it runs, of those that it can run at once";
      setText(speed, node.rows_per_second ? compact(node.rows_per_second) : "–");
      speedBar.set((node.rows_per_second ?? 0) / fastest());
      setText(done, count(node.done));
      setText(refusals, count(node.refusals));
      setText(failures, count(node.failures));
    },
  };
}
