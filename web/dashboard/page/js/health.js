// The health of the nodes and the sites in a line at the top of the page, since their tables are far down.

import { byId, setState, show } from "./dom.js";
import { count, plural, tally } from "./format.js";
/** @import { Store } from "./store.js" */

/** @param {Store} store */
export function showHealth(store) {
  const button = byId("health");
  button.addEventListener("click", () => {
    const title = byId(store.sites.length > 0 ? "sites-title" : "nodes-title");
    title.focus({ preventScroll: true });
    title.scrollIntoView({ block: "start" });
  });
  store.on(["sites"], () => button.hidden || draw());
  store.on(["nodes"], draw);

  function draw() {
    // A Thrift client's nodes are not the coordinator's concern once its job is over.
    const nodes = store.nodes.filter((node) => node.address !== "local" && (node.member || node.lost || node.state !== "unused"));
    const up = nodes.filter((node) => !["probing", "down", "lost"].includes(node.state)), slow = up.filter((node) => node.slow).length;
    const troubles = [...tally(nodes, ["down", "lost", "refusing"]), ...(slow > 0 ? [`${count(slow)} slow`] : [])];
    const away = store.sites.filter((site) => site.state === "away").length, connected = store.sites.length - away;
    const sites = store.sites.length > 0 ? [`${plural(connected, "site")} connected`, ...tally(store.sites, ["away"])] : [];
    // A coordinator that is only for sites needs no node.
    const nodeless = store.server?.local ? ["Training locally"] : sites.length > 0 && nodes.length === 0 ? [] : ["No node up"];
    const working = up.length > 0 ? [`${plural(up.length, "node")} up`] : nodeless;
    const state = up.length + connected === 0 && !store.server?.local ? "down" : troubles.length + away > 0 ? "lost" : "live";
    setState(button, state, [...working, ...troubles, ...tally(nodes, ["probing"]), ...sites].join(" · "));
    button.title = sites.length > 0 ? "Go to the sites" : "Go to the nodes";
    show(button, true);
  }
}
