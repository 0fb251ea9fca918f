// A finished job's scores, beside those of the baseline.

import { byId, element, keyedRows, setText, show } from "./dom.js";
import { capitalised, plural } from "./format.js";
import { errorMeasure, MEASURES } from "./measures.js";
/** @import { Measure } from "./measures.js" */
/** @import { Store } from "./store.js" */
/** @import { Job } from "./types.js" */

/** @typedef {{job: Job, measure: Measure}} Score */

/** @param {Store} store */
export function showScores(store) {
  const setRows = keyedRows(byId("score-rows"), (/** @type {Score} */ { measure }) => measure.key, scoreRow);
  store.on(["jobs", "selection"], () => {
    const job = store.job(store.selected);
    show(byId("scores"), Boolean(job?.metrics));
    if (!job?.metrics) return;
    setRows(MEASURES.filter(({ key }) => job.metrics?.[key] !== undefined).map((measure) => ({ job, measure })));
    setText(byId("scores-note"), explain(job));
  });
}

/** @returns {import("./dom.js").Row<Score>} */
function scoreRow() {
  const name = element("th", { scope: "row" }), model = element("td", { class: "number" }), baseline = element("td", { class: "number muted" });
  return {
    element: element("tr", {}, name, model, baseline),
    update({ job, measure }) {
      setText(name, capitalised(measure.title));
      setText(model, measure.format(job.metrics?.[measure.key]));
      setText(baseline, measure.format(job.baseline?.[measure.key]));
    },
  };
}

/** @param {Job} job */
function explain(job) {
  const { title, format } = errorMeasure(job), trained = plural(job.training_rows ?? 0, "training row");
  return [
    job.on_training_rows
      ? `No rows were held out. These scores are on the ${trained}, so they flatter the model.`
      : `Measured on ${plural(job.validation_rows ?? 0, "validation row")}${job.training_rows ? `, after learning from ${trained}` : ""}.`,
    !job.on_training_rows && job.interval && `The 95% interval of the ${title} is ${job.interval.map((end) => format(end)).join(" to ")}.`,
    `The baseline always guesses the ${job.task === "regression" ? "mean" : "commonest class"}.`,
    job.positive_class !== undefined && `Average precision is for the class “${job.positive_class}”.`,
  ].filter(Boolean).join(" ");
}
