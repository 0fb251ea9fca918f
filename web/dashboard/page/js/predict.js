// Sends a table to the selected job's model, and offers the predictions as a file.

import * as api from "./api.js";
import { announce, byId, element, setAttribute, setText, show } from "./dom.js";
import { bytes, plural } from "./format.js";
import { showProblem } from "./problem.js";
import { asOnDisk, whyUnsent } from "./upload.js";
import { nameControl, reworded } from "./wording.js";
/** @import { Store } from "./store.js" */
/** @import { Job } from "./types.js" */

/** @param {Store} store */
export function offerPredictions(store) {
  const form = byId("predict", HTMLFormElement), input = byId("predict-file", HTMLInputElement);
  const button = byId("predict-submit"), link = byId("predict-download", HTMLAnchorElement), problem = byId("predict-error");
  const settings = [...form.querySelectorAll("input")].filter(({ name }) => name !== "");
  for (const { name, labels } of settings) nameControl(name, labels?.[0].textContent ?? name);
  let sending = new AbortController();

  /** Predictions never stay on show beside another job, file or setting than their own. */
  function reset() {
    sending.abort();
    sending = new AbortController();
    URL.revokeObjectURL(link.href);
    show(byId("predict-result"), false, button);
    showProblem(problem);
    setAttribute(button, "aria-disabled", undefined);
    setText(button, "Predict");
  }

  function draw() {
    const job = store.job(store.selected);
    show(form, job?.state === "finished", byId("job-title"));
    show(byId("predict-probabilities-field"), job?.task !== "regression");
    show(byId("predict-threshold-field"), job?.positive_class !== undefined);
    setText(byId("predict-positive"), job?.positive_class ?? "");
  }

  /** @param {Job} job */
  function query(job) {
    const given = settings.filter((setting) => !setting.closest("[hidden]") && (setting.type === "checkbox" ? setting.checked : setting.value.trim()));
    const values = Object.fromEntries(given.map(({ name, type, value }) => [name, type === "checkbox" ? "true" : value.trim()]));
    return "threshold" in values ? { ...values, positive: job.positive_class ?? "" } : values;
  }

  /** @param {Job} job @param {AbortSignal} signal */
  async function predict(job, signal) {
    const file = asOnDisk(input), limit = store.server?.max_upload_bytes ?? Infinity;
    if (!file) throw new api.ApiError(0, "choose a file to predict");
    if (file.size > limit) throw new api.ApiError(413, `the file has ${bytes(file.size)} and the coordinator takes ${bytes(limit)}; compress it with gzip, or cut it into parts`);
    const answer = await api.predict(job.id, file, query(job), signal).catch(async (caught) => Promise.reject(await whyUnsent(caught, file)));
    if (signal.aborted) return;

    link.href = URL.createObjectURL(answer.csv);
    link.download = `${file.name.replace(/(\.\w{1,7})?(\.gz)?$/i, "")}-predictions-${job.id}.csv`;
    const summary = `${plural(answer.rows, "row")} of ${file.name}`;
    setText(byId("predict-summary"), summary);
    byId("predict-notes").replaceChildren(...answer.notes.map((note) =>
      element("li", { class: note.startsWith("warning: ") ? "warning" : "" }, element("bdi", {}, reworded(note)))));
    show(byId("predict-result"), true);
    link.focus();
    announce(`The predictions for ${summary} are ready, with ${plural(answer.notes.length, "note")}.`);
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const job = store.job(store.selected);
    if (!job || button.ariaDisabled) return;
    reset();
    const { signal } = sending;
    setAttribute(button, "aria-disabled", "true");
    setText(button, "Predicting…");
    const failure = await predict(job, signal).catch(api.asApiError);
    if (signal.aborted) return;
    setAttribute(button, "aria-disabled", undefined);
    setText(button, "Predict");
    if (failure) showProblem(problem, failure);
  });
  form.addEventListener("input", reset);
  store.on(["selection"], reset);
  store.on(["jobs", "selection"], draw);
}
