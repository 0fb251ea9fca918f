// Chooses the learning curves to draw: the selected job's, and those kept for comparison.

import { Chart } from "./chart.js";
import { differences } from "./differences.js";
import { byId, setAttribute, setText, show } from "./dom.js";
import { capitalised, plural } from "./format.js";
import { errorMeasure, measuredOn } from "./measures.js";
import { hasEnded } from "./store.js";
/** @import { Histories } from "./histories.js" */
/** @import { Store } from "./store.js" */
/** @import { Job } from "./types.js" */

/** @param {Store} store @param {Histories} histories */
export function showCurves(store, histories) {
  const box = byId("curve"), chart = new Chart(box), clear = byId("curve-clear");
  const log = byId("curve-log", HTMLInputElement), keep = byId("curve-keep", HTMLInputElement);

  function draw() {
    const selected = store.job(store.selected), { kept } = store;
    if (!selected) return;
    const measure = errorMeasure(selected), title = `${measuredOn(selected)} ${measure.title}`;
    const all = [...new Set([...kept, selected.id])].flatMap((id) => store.job(id) ?? []);
    // A share and an RMSE cannot have one axis.
    const jobs = all.filter((job) => errorMeasure(job) === measure), others = all.filter((job) => !jobs.includes(job));
    setText(byId("curve-note"), [
      jobs.length > 1 && `The curves show the ${measure.title}.`,
      others.length > 0 && `Kept curves that are not ${measure.title}s are left out: ${others.map((job) => `#${job.id}`).join(", ")}.`,
    ].filter(Boolean).join(" "));
    const labels = jobs.length > 1 ? differences(jobs) : [capitalised(title)];
    const lines = jobs.map((job, colour) => ({
      label: labels[colour],
      errors: histories.of(job.id)?.errors ?? [],
      colour,
    }));
    keep.checked = kept.includes(selected.id);
    show(clear, kept.length > 0, keep);

    const wanted = selected.kind !== "sweep" && (kept.length > 0 || selected.latest_error !== undefined || !hasEnded(selected));
    show(byId("curves"), wanted, byId("job-title"));
    if (!wanted) return;
    chart.draw(lines, Math.max(...jobs.map(axisEnd), ...lines.map((line) => line.errors.length - 1)), log.checked, measure);
    setAttribute(box, "aria-label", describe(histories.of(selected.id)?.errors ?? [], title, measure));
  }

  keep.addEventListener("change", () => store.keep(keep.checked ? [...store.kept, store.selected] : store.kept.filter((id) => id !== store.selected)));
  clear.addEventListener("click", () => store.keep([]));
  log.addEventListener("change", draw);
  store.on(["selection", "kept"], draw);
  histories.onChange(draw);
}

/**
 * A curve grows into the room that is left. For a very long job that room comes in
 * steps, or the start would be one pixel wide.
 * @param {Job} job
 */
function axisEnd(job) {
  if (hasEnded(job)) return job.round;
  return Math.min(job.rounds || 10, 100 * 2 ** Math.ceil(Math.log2(Math.max(1, job.round / 100))));
}

/** @param {number[]} errors @param {string} title @param {import("./measures.js").Measure} measure */
function describe(errors, title, { format }) {
  if (errors.length === 0) return "Learning curve: no round has ended yet.";
  return `Learning curve: the ${title} went from ${format(errors[0])} to ${format(errors.at(-1))} in ${plural(errors.length - 1, "round")}.`;
}
