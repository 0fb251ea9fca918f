// The list of jobs. It is a listbox: one tab stop however long it is, and the focus
// stays on the list itself while rows come and go.

import { byId, element, keyedRows, meter, setAttribute, setState, setText, show } from "./dom.js";
import { count, lastPart, plural, tally } from "./format.js";
import { mainScore } from "./measures.js";
import { Pager } from "./pager.js";
import { reworded } from "./wording.js";
/** @import { Store } from "./store.js" */
/** @import { Job } from "./types.js" */

const FILTERS_FROM = 6;

/** @param {Store} store */
export function showQueue(store) {
  const list = byId("queue"), search = byId("queue-search", HTMLInputElement), state = byId("queue-state", HTMLSelectElement);
  const setRows = keyedRows(list, (/** @type {Job} */ job) => job.id, () => jobRow(store));
  const pager = new Pager(byId("queue-more"), list, 100, draw);

  function matching() {
    const wanted = search.value.trim().toLowerCase();
    return store.jobs.filter((job) =>
      (!state.value || job.state === state.value) && `#${job.id} ${job.name}`.toLowerCase().includes(wanted));
  }

  function draw() {
    const jobs = pager.cut(matching()), total = store.jobs.length;
    setRows(jobs);
    show(list, jobs.length > 0, byId("submit"));
    setAttribute(list, "aria-activedescendant", jobs.some((job) => job.id === store.selected) ? rowId(store.selected) : undefined);
    if (total >= FILTERS_FROM) show(byId("queue-filters"), true);
    setText(byId("queue-summary"), total ? [plural(total, "job"), ...tally(store.jobs, ["running", "pending"])].join(" · ") : "");
    setText(byId("queue-empty"), jobs.length ? "" : total ? "No job matches." : "No jobs yet. Everyone's jobs appear here, also those of Python clients.");
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const jobs = matching(), at = jobs.findIndex((job) => job.id === store.selected);
    const target = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + 10, PageUp: at - 10, Home: 0, End: jobs.length - 1 }[event.key];
    if (event.key === "Enter") {
      byId("job-title").focus();
    } else if (target !== undefined) {
      const index = Math.max(0, Math.min(target, jobs.length - 1));
      pager.reach(index);
      // A key that is held down passes over jobs, and Back should not stop at each.
      if (event.repeat) store.select(jobs[index].id);
      else store.visit(jobs[index].id);
      draw();
      byId(rowId(store.selected)).scrollIntoView({ block: "nearest" });
    } else {
      return;
    }
    event.preventDefault();
  }

  list.addEventListener("keydown", onKey);
  byId("queue-filters").addEventListener("input", draw);
  store.on(["jobs", "selection"], draw);
}

/** @param {string} id */
const rowId = (id) => `queued-${id}`;

/** @param {Store} store @returns {import("./dom.js").Row<Job>} */
function jobRow(store) {
  const number = element("span", { class: "muted" }), name = element("bdi"), badge = element("span", { class: "state" });
  const note = element("span", { class: "note muted" }), error = element("span", { class: "number" }), progress = meter();
  const row = element("li", { role: "option" },
    element("span", { class: "name" }, number, " ", name), badge, note, error, progress.element);

  /** @type {Job | undefined} */
  let shown;
  row.addEventListener("click", () => {
    if (shown) store.visit(shown.id);
    // On a narrow screen the job is below the queue.
    byId("job-title").scrollIntoView({ block: "nearest" });
  });
  return {
    element: row,
    update(job) {
      setAttribute(row, "aria-selected", String(job.id === store.selected));
      if (job === shown) return;
      shown = job;
      row.id = rowId(job.id);
      row.title = job.name;
      setText(number, `#${job.id}`);
      setText(name, lastPart(job.name));
      setState(badge, job.state);
      setText(note, describe(job));
      const { measure, value } = mainScore(job);
      setText(error, value === undefined ? "" : `${measure.share ? "" : `${measure.title} `}${measure.format(value)}`);
      progress.set(job.round / job.rounds);
      progress.element.classList.toggle("spent", job.state !== "running");
    },
  };
}

/** @param {Job} job */
function describe(job) {
  if (job.state === "failed" && job.cause) return reworded(job.cause);
  const parts = [job.parameters?.model, job.kind === "sweep" && "sweep", job.kind === "thrift" && "Thrift client"];
  if (job.waiting_for) parts.push(job.waiting_for === "turn" ? "waiting its turn" : `waiting for ${job.waiting_for}`);
  else if (job.state === "finished") parts.push(plural(job.round, "round"));
  else if (job.rounds > 0) parts.push(`round ${count(job.round)} of ${count(job.rounds)}`);
  else if (job.state === "running") parts.push("reading the data");
  return parts.filter(Boolean).join(" · ");
}
