// The names and formats of scores. The API's "errors" are shares for a classification, and RMSEs for a regression.

import { amount, percent } from "./format.js";
/** @import { Job } from "./types.js" */

/**
 * @typedef {object} Measure
 * @property {string} key as in a job's metrics
 * @property {string} title as in the middle of a sentence
 * @property {(value: number | null | undefined) => string} format
 * @property {boolean} [share] it lies between 0 and 1, and reads as a percentage
 * @property {boolean} [higherIsBetter]
 */

/** @param {number | null | undefined} value */
const decimals = (value) => (value == null ? "–" : Math.abs(value) < 1000 ? value.toFixed(4) : amount(value));

/** @type {Measure} */
const ERROR = { key: "error", title: "error", format: percent, share: true };
/** @type {Measure} */
const RMSE = { key: "rmse", title: "RMSE", format: amount };

/** @type {Measure[]} */
export const MEASURES = [
  ERROR,
  { key: "log_loss", title: "log loss", format: decimals },
  { key: "auc", title: "AUC", format: decimals, higherIsBetter: true },
  { key: "average_precision", title: "average precision", format: decimals, higherIsBetter: true },
  RMSE,
  { key: "mae", title: "MAE", format: amount },
  { key: "r2", title: "R²", format: decimals, higherIsBetter: true },
];

/** What a job's errors are. @param {Job} job */
export const errorMeasure = (job) => ((job.task ?? job.parameters.task) === "regression" ? RMSE : ERROR);

/** What a job is judged by: a sweep's metric, or else its errors. @param {Job} job */
export const mainMeasure = (job) => MEASURES.find((measure) => measure.key === job.spec?.metric) ?? errorMeasure(job);

/** The final score of a finished job, and the latest of any other. @param {Job} job */
export function mainScore(job) {
  const measure = mainMeasure(job), value = job.metrics?.[measure.key];
  return value === undefined ? { measure: errorMeasure(job), value: job.validation_error ?? job.latest_error } : { measure, value };
}

/** Which rows a job's scores are measured on. @param {Job} job */
export const measuredOn = (job) => (job.on_training_rows || (job.parameters.holdout === 0 && !job.parameters.validate) ? "training" : "validation");
