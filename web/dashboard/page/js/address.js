// The address names the selected job and the kept curves, as in #job-7&keep=3,5, so that a view
// can be reloaded or sent to someone, and Back returns to the job seen before.

import { byId } from "./dom.js";
/** @import { Store } from "./store.js" */

/** It must be called after the views have subscribed, since it scrolls to what they draw. @param {Store} store */
export function followAddress(store) {
  // A phone would restore the queue's place, from where the job was tapped.
  history.scrollRestoration = "manual";
  let reading = false, linked = false;

  function read() {
    const [, job = "", kept] = /^#job-(\d+)(?:&keep=(\d+(?:,\d+)*))?$/.exec(location.hash) ?? [];
    reading = true;
    store.keep(kept?.split(",") ?? []);
    store.select(job || store.firstChoice());
    reading = false;
    linked = job !== "";
    write(false);
    reveal();
  }

  /** @param {boolean} step whether Back should undo it */
  function write(step) {
    const keep = store.kept.length > 0 ? `&keep=${store.kept.join()}` : "";
    const hash = store.selected ? `#job-${store.selected}${keep}` : "";
    if (reading || hash === location.hash) return;
    history[step && location.hash ? "pushState" : "replaceState"](null, "", location.pathname + location.search + hash);
  }

  /** On a narrow screen the job is below the form and the queue. */
  function reveal() {
    if (!linked || !store.loaded) return;
    linked = false;
    const card = byId(store.job(store.selected) ? "job" : "job-gone"), { top } = card.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) card.scrollIntoView({ block: "start" });
  }

  addEventListener("popstate", read);
  store.on(["visit"], () => write(true));
  store.on(["selection", "kept"], () => write(false));
  store.on(["jobs"], reveal);
  read();
}
