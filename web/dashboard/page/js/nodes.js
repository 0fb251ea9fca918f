// The table of compute nodes.

import { byId, element, keyedRows, meter, setState, setText, show } from "./dom.js";
import { compact, count, naturally, plural, tally } from "./format.js";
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
      .filter((node) => `${node.address} ${kindOf(node)} ${remarks(node)} ${node.state}`.toLowerCase().includes(wanted))
      .sort((a, b) => naturally(a.address, b.address));
    fastest = nodes.reduce((most, node) => Math.max(most, node.rows_per_second ?? 0), 0);
    setRows(pager.cut(matching));
    show(table, matching.length > 0);
    show(byId("nodes-unmatched"), nodes.length > 0 && matching.length === 0);
    if (nodes.length >= SEARCH_FROM) show(search, true);
    setText(byId("nodes-summary"), nodes.length ? [plural(nodes.length, "node"), ...tally(nodes, ["busy", "refusing", "down"])].join(" · ") : "");

    show(byId("nodes-empty"), !nodes.some((node) => node.member && node.address !== "local"));
    setText(byId("nodes-advice"), store.server?.local
      ? "The coordinator trains in its own process. To add a node, run:"
      : "No node has joined, so jobs will wait. Start the coordinator with --local, or add a node:");
    const token = store.server?.token ? " --token TOKEN" : "";
    setText(byId("join-command"), `gaggle compute 9091 0 --join ${location.hostname}:${store.server?.thrift_port}${token}`);
  }

  search.addEventListener("input", draw);
  store.on(["nodes"], draw);
}

/** @param {ComputeNode} node */
function kindOf(node) {
  if (!node.kind) return "unknown";
  return node.kind === "python" ? "Python" : "Go";
}

/** @param {ComputeNode} node */
function remarks(node) {
  const role = node.address === "local" ? "the coordinator itself" : !node.member && "a Thrift client's";
  return [role, node.slow && "slow"].filter(Boolean).join(" · ");
}

/** @param {() => number} fastest @returns {import("./dom.js").Row<ComputeNode>} */
function nodeRow(fastest) {
  const address = element("bdi"), remark = element("span", { class: "muted" }), failure = element("bdi", { class: "failure" });
  const kind = element("span", { class: "tag" }), kernel = element("span", { class: "muted" });
  const state = element("span", { class: "state" }), slots = element("span", { class: "muted" });
  const speed = element("span"), speedBar = meter();
  const [done, refusals, failures] = ["Tasks done", "Refusals", "Failures"].map((label) => element("td", { class: "number", "data-label": label }));
  return {
    element: element("tr", {},
      element("th", { scope: "row" }, address, " ", remark, failure),
      element("td", { "data-label": "Kind" }, kind, " ", kernel),
      element("td", { "data-label": "State" }, state, " ", slots),
      element("td", { "data-label": "Rows a second" }, element("span", { class: "gauge" }, speed, speedBar.element)),
      done, refusals, failures),
    update(node) {
      setText(address, node.address);
      setText(remark, remarks(node));
      setText(failure, node.last_error ? `Last failure: ${node.last_error}` : "");
      setText(kind, kindOf(node));
      kind.dataset.kind = kindOf(node);
      kind.title = node.version ? `gaggle ${node.version}` : "";
      setText(kernel, node.kernel === "go" ? "plain" : node.kernel ?? "");
      setState(state, node.state);
      setText(slots, node.slots ? `${node.running ?? 0}/${node.slots}` : "");
      slots.title = "Tasks that it runs, of those that it can run at once";
      setText(speed, node.rows_per_second ? compact(node.rows_per_second) : "–");
      speedBar.set((node.rows_per_second ?? 0) / fastest());
      setText(done, count(node.done));
      setText(refusals, count(node.refusals));
      setText(failures, count(node.failures));
    },
  };
}
