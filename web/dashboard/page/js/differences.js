// Says what sets the jobs on one chart apart.

import { lastPart, setting, spaced } from "./format.js";
/** @import { Job } from "./types.js" */

/** @param {Job[]} jobs @returns {string[]} a label for each */
export function differences(jobs) {
  // What gaggle chose itself follows from the rest, so only what somebody set is compared.
  const names = [...new Set(jobs.flatMap((job) => Object.keys(job.parameters)))].filter((name) => name !== "data");
  const columns = [
    dataLabels(jobs),
    ...names.map((name) => valuesOf(jobs, name).map((value) => `${spaced(name)} ${value}`)),
  ].filter((labels) => new Set(labels).size > 1);
  return jobs.map((job, i) => `#${job.id} ${columns.map((labels) => labels[i]).join(" · ") || `${lastPart(job.name)}, same settings`}`);
}

/** The shortest names that tell the jobs' data apart. @param {Job[]} jobs */
function dataLabels(jobs) {
  const data = jobs.map((job) => String(job.parameters.data)), uploads = numbered(data);
  const namings = [jobs.map((job) => lastPart(job.name)), jobs.map((job) => job.name)];
  return namings.find((names) => new Set(names).size >= new Set(data).size) ?? jobs.map((job, i) => `${job.name} (upload ${uploads[i]})`);
}

/** @param {Job[]} jobs @param {string} name */
function valuesOf(jobs, name) {
  const values = jobs.map((job) => job.parameters[name] ?? job.used_parameters?.[name]);
  const exact = values.map((value) => (value === undefined ? "automatic" : String(value))), uploads = numbered(exact);
  const rounded = values.map((value) => (value === undefined ? "automatic" : lastPart(setting(value))));
  return (new Set(rounded).size === new Set(exact).size ? rounded : exact).map((text, i) => (text.startsWith("upload:") ? `upload ${uploads[i]}` : text));
}

/** Numbers the distinct texts from 1. @param {string[]} texts */
function numbered(texts) {
  const distinct = [...new Set(texts)];
  return texts.map((text) => distinct.indexOf(text) + 1);
}
