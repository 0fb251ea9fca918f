import * as api from "./api.js";
import { refresher } from "./refresher.js";
/** @import { Store } from "./store.js" */
/** @import { History, Job } from "./types.js" */

/** Histories keeps the curves, notices, trials and importance of the jobs on show up to date. */
export class Histories {
  /** @type {Map<string, History & {asOf: Job}>} */
  #loaded = new Map();
  #events = new EventTarget();
  #store;

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    const refresh = refresher(() => this.#fetchStale(), 150);
    store.on(["jobs"], refresh);
    store.on(["selection", "kept"], () => refresh(true));
    // The server may have restarted from an older checkpoint, or with another state folder.
    store.on(["server"], () => this.#loaded.forEach((history) => (history.asOf = { ...history.asOf, round: 0 })));
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#events.addEventListener("change", () => listener());
  }

  /** @param {string} id @returns {History | undefined} */
  of(id) {
    return this.#loaded.get(id);
  }

  async #fetchStale() {
    const wanted = new Set([this.#store.selected, ...this.#store.kept]);
    for (const id of this.#loaded.keys()) if (!wanted.has(id)) this.#loaded.delete(id);

    for (const id of wanted) {
      const job = this.#store.job(id), known = this.#loaded.get(id);
      if (!job || known?.asOf === job) continue;
      const earlier = known?.errors.slice(0, Math.min(known.asOf.round, job.round)) ?? [];
      const { errors = [], notices = [], detail, label, importance, report } = await api.job(id, earlier.length);
      this.#loaded.set(id, { asOf: job, errors: earlier.concat(errors), notices, detail, label, importance, report });
      this.#events.dispatchEvent(new Event("change"));
    }
  }
}
