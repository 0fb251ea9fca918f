// Chooses the learning curves to draw: the selected job's, and those kept for comparison.

import { Chart, COLOURS } from "./chart.js";
import { byId, setAttribute, show } from "./dom.js";
import { lastPart, percent, plural } from "./format.js";
import { hasEnded } from "./store.js";
/** @import { Histories } from "./histories.js" */
/** @import { Store } from "./store.js" */
/** @import { Job } from "./types.js" */

/** @param {Store} store @param {Histories} histories */
export function showCurves(store, histories) {
  const box = byId("curve"), chart = new Chart(box), clear = byId("curve-clear");
  const log = byId("curve-log", HTMLInputElement), keep = byId("curve-keep", HTMLInputElement);
  const { kept } = histories;

  function draw() {
    const selected = store.job(store.selected);
    if (!selected) return;
    const jobs = [...new Set([...kept, selected.id])].flatMap((id) => store.job(id) ?? []);
    const lines = jobs.map((job, colour) => ({
      label: jobs.length > 1 ? `#${job.id} ${lastPart(job.name)}` : "Validation error",
      errors: histories.of(job.id)?.errors ?? [],
      colour,
    }));
    keep.checked = kept.has(selected.id);
    show(clear, kept.size > 0, keep);

    const wanted = selected.kind !== "sweep" && (kept.size > 0 || selected.latest_error !== undefined || !hasEnded(selected));
    show(byId("curves"), wanted, byId("job-title"));
    if (!wanted) return;
    chart.draw(lines, Math.max(...jobs.map(axisEnd), ...lines.map((line) => line.errors.length - 1)), log.checked);
    setAttribute(box, "aria-label", describe(histories.of(selected.id)?.errors ?? []));
  }

  keep.addEventListener("change", () => {
    if (keep.checked) kept.add(store.selected);
    else kept.delete(store.selected);
    // The oldest gives way, so that one colour is left for the selected job.
    if (kept.size >= COLOURS) kept.delete([...kept][0]);
    draw();
  });
  clear.addEventListener("click", () => {
    kept.clear();
    draw();
  });
  log.addEventListener("change", draw);
  store.on(["selection"], draw);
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

/** @param {number[]} errors */
function describe(errors) {
  if (errors.length === 0) return "Learning curve: no round has ended yet.";
  return `Learning curve: the validation error went from ${percent(errors[0])} to ${percent(errors.at(-1))} in ${plural(errors.length - 1, "round")}.`;
}
