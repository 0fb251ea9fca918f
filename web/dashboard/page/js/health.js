// The nodes' health in a line at the top of the page, since their table is far down.

import { byId, setState, show } from "./dom.js";
import { count, plural, tally } from "./format.js";
/** @import { Store } from "./store.js" */

/** @param {Store} store */
export function showHealth(store) {
  const button = byId("health");
  button.addEventListener("click", () => {
    byId("nodes-title").focus({ preventScroll: true });
    byId("nodes-title").scrollIntoView({ block: "start" });
  });
  store.on(["nodes"], () => {
    // A Thrift client's nodes are not the coordinator's concern once its job is over.
    const nodes = store.nodes.filter((node) => node.address !== "local" && (node.member || node.lost || node.state !== "unused"));
    const up = nodes.filter((node) => !["probing", "down", "lost"].includes(node.state)), slow = up.filter((node) => node.slow).length;
    const troubles = [...tally(nodes, ["down", "lost", "refusing"]), ...(slow > 0 ? [`${count(slow)} slow`] : [])];
    const working = up.length > 0 ? `${plural(up.length, "node")} up` : store.server?.local ? "Training locally" : "No node up";
    const state = up.length === 0 && !store.server?.local ? "down" : troubles.length > 0 ? "lost" : "live";
    setState(button, state, [working, ...troubles, ...tally(nodes, ["probing"])].join(" · "));
    show(button, true);
  });
}
