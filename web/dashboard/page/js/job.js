// The selected job: its state, figures, notices and parameters, and what can be done to it.

import * as api from "./api.js";
import { confirm } from "./confirm.js";
import { announce, byId, element, keyedRows, setAttribute, setState, setText, show, termRows } from "./dom.js";
import { capitalised, clock, count, duration, plural, setting, spaced } from "./format.js";
import { mainMeasure, mainScore, measuredOn } from "./measures.js";
import { showProblem } from "./problem.js";
import { hasEnded } from "./store.js";
import { reworded } from "./wording.js";
/** @import { Histories } from "./histories.js" */
/** @import { Store } from "./store.js" */
/** @import { History, Job } from "./types.js" */

/** @param {Store} store @param {Histories} histories */
export function showJob(store, histories) {
  const title = byId("job-title");
  const setFigures = termRows(byId("job-figures")), setParameters = termRows(byId("job-parameters"));
  const setNotices = keyedRows(byId("job-notice-list"), (notice) => notice.time + notice.text, noticeRow);
  /** @type {Job | undefined} */
  let before;

  function draw() {
    const job = store.job(store.selected);
    const gone = store.loaded && !job && store.selected !== "";
    setText(byId("job-gone-title"), `There is no job ${store.selected}`);
    show(byId("job"), Boolean(job), byId("submit"));
    show(byId("job-gone"), gone);
    show(byId("welcome"), store.loaded && !job && !gone, title);
    if (job?.id !== before?.id) showProblem(byId("job-error"));
    else if (job && before && hasEnded(job) && !hasEnded(before)) announce(ending(job));
    before = job;
    if (!job) return;

    setText(byId("job-id"), `#${job.id}`);
    setText(byId("job-name"), job.name);
    setState(byId("job-state"), job.state);
    setAttribute(byId("job-status"), "data-state", job.waiting_for === "sites" ? "away" : job.state);
    setText(byId("job-status"), capitalised(reworded(job.cause ?? job.waiting ?? "")));
    setAttribute(byId("job-download"), "href", api.modelAddress(job.id));
    show(byId("job-download"), job.state === "finished", title);
    show(byId("job-cancel"), !hasEnded(job), title);
    show(byId("job-delete"), hasEnded(job), title);
    drawSubject(job, histories.of(job.id)?.label);
    setFigures(figures(job, histories.of(job.id)));
    setParameters(parameters(job));

    const notices = histories.of(job.id)?.notices ?? [];
    show(byId("job-notices"), notices.length > 0, title);
    setText(byId("job-notice-count"), count(notices.length));
    show(byId("job-hidden"), [job.cause ?? "", ...notices.map(({ text }) => text)].some((text) => reworded(text).includes("(hidden)")));
    setNotices(notices.toReversed());
  }

  /** @param {string} button @param {(job: Job) => Promise<void>} act */
  function onPress(button, act) {
    byId(button).addEventListener("click", async () => {
      const job = store.job(store.selected);
      showProblem(byId("job-error"));
      try {
        if (job) await act(job);
      } catch (caught) {
        showProblem(byId("job-error"), api.asApiError(caught));
      }
      // The button may have gone while its question was open.
      if (!document.activeElement?.checkVisibility() || document.activeElement === document.body) title.focus();
    });
  }

  onPress("job-cancel", async (job) => {
    if (await confirm(`Cancel job ${job.id}?`, `${job.name} stops training and leaves no model.`, "Cancel the job")) await api.cancel(job.id);
  });
  onPress("job-delete", async (job) => {
    const loss = job.state === "finished" ? "The curve, the report and the model" : "The curve and the notices";
    if (!(await confirm(`Delete job ${job.id}?`, `${loss} of ${job.name} will be gone for everyone.`, "Delete the job"))) return;
    await api.remove(job.id);
    store.changeJobs({ deleted: [job.id] });
    // Whoever deletes a job moves on to its neighbour. Others who had it open are told that it is gone.
    const neighbour = store.jobs.find((other) => Number(other.id) < Number(job.id)) ?? store.jobs.at(-1);
    if (store.selected === job.id) store.select(neighbour?.id ?? "");
    announce(`Job ${job.id} is deleted.`);
  });

  store.on(["jobs", "selection"], draw);
  histories.onChange(draw);
  // The running time grows between events too.
  setInterval(() => before?.state === "running" && byId("offline").hidden && draw(), 1000);
}

/** @param {Job} job @param {string | undefined} label */
function drawSubject(job, label) {
  const rows = [job.training_rows && plural(job.training_rows, "training row"), job.validation_rows && plural(job.validation_rows, "validation row")];
  show(byId("job-predicts"), Boolean(label));
  setText(byId("job-label"), label ?? "");
  setText(byId("job-rows"), [label && (job.task === "regression" ? ", a number" : ", a class"), ...rows].filter(Boolean).join(" · "));
}

/** @param {Job} job */
function ending(job) {
  const { measure, value } = mainScore(job);
  if (job.state === "finished") return `Job ${job.id} finished with a ${measuredOn(job)} ${measure.title} of ${measure.format(value)}.`;
  return job.state === "failed" ? `Job ${job.id} failed: ${reworded(job.cause ?? "")}` : `Job ${job.id} is cancelled.`;
}

/** @param {Job} job @param {History | undefined} history */
function headline(job, history) {
  const { measure, value } = mainScore(job);
  if (job.state === "finished") return [capitalised(`${measuredOn(job)} ${measure.title}`), measure.format(value)];
  if (job.kind !== "sweep") return [`Latest ${measure.title}`, measure.format(value)];
  const { title, format } = mainMeasure(job), best = history?.detail?.trials?.find((trial) => trial.id === history.detail?.best);
  return [`Best trial's ${title}`, format(best?.score ?? best?.error)];
}

/** @param {Job} job @param {History | undefined} history */
function figures(job, history) {
  const elapsed = job.started ? (job.ended ? Date.parse(job.ended) : api.serverTime()) - Date.parse(job.started) : undefined;
  const all = [
    headline(job, history),
    [job.kind === "sweep" ? "Rounds spent" : "Round", job.rounds > 0 ? `${count(job.round)} of ${count(job.rounds)}` : "–"],
    [hasEnded(job) ? "Ran for" : "Running for", elapsed === undefined ? "–" : duration(elapsed)],
    ["Submitted", clock(job.submitted)],
  ];
  if (job.ended) all.push(["Ended", clock(job.ended)]);
  // After a restart or a wait, the time so far says little about the pace.
  else if (elapsed && job.round > 0 && job.kind !== "sweep" && !job.resumed_from_round && !job.waiting && !job.parameters.follow) {
    all.push(["Time left, about", duration(1000 * Math.ceil(elapsed / job.round * (job.rounds - job.round) / 1000))]);
  }
  return all;
}

/** @param {Job} job */
function parameters(job) {
  const { ranges, min_rounds, max_rounds, factor, grid, random, metric } = job.spec ?? {};
  const search = grid ? { search: "grid", max_rounds } : { search: random ? "random" : undefined, min_rounds, max_rounds, factor };
  /** @type {Record<string, import("./types.js").Value | undefined>} */
  const all = { ...job.parameters, ...job.used_parameters, ...(job.used_parameters ? {} : ranges), ...search, metric };
  delete all.data; // The title shows it.
  if (job.shards) all.shards = job.shards;
  if (job.resumed_from_round) all.resumed_from_round = job.resumed_from_round;
  if (String(all.validate).startsWith("upload:")) all.validate = "an uploaded file";
  return Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : [[spaced(name), setting(value)]]));
}

/** @returns {import("./dom.js").Row<History["notices"][number]>} */
function noticeRow() {
  const time = element("time", { class: "muted" }), text = element("bdi");
  return {
    element: element("li", {}, time, text),
    update(notice) {
      setText(time, clock(notice.time));
      setText(text, reworded(notice.text));
      text.classList.toggle("warning", notice.text.startsWith("warning: "));
    },
  };
}
