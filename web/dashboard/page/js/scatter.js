// A small plot of trials' scores against one parameter. The table beside it has the same numbers as text.

import { element } from "./dom.js";
import { capitalised, count, naturally, spaced } from "./format.js";
/** @import { Measure } from "./measures.js" */
/** @import { Trial } from "./types.js" */

/** @typedef {{place: (value: string) => number, ticks: string[]}} Axis place gives a share of the width */

const MOST_CHOICES = 6;
const TICK_GAP_PX = 6;

/** @param {string} name the parameter @param {Trial[]} trials @param {number | undefined} best @param {Measure} measure */
export function scatter(name, trials, best, { title, format, higherIsBetter }) {
  const scored = trials.flatMap(({ error, score = error, ...trial }) => (score === undefined ? [] : [{ score, ...trial }]));
  const scores = scored.map((trial) => trial.score), least = Math.min(...scores), most = Math.max(...scores);
  const longest = Math.max(1, ...scored.map((trial) => trial.rounds));
  const across = axisFor(trials.map((trial) => trial.values[name]));
  // A root spreads out the low errors, which are the ones that matter.
  const power = higherIsBetter ? 1 : 0.5;
  const down = (/** @type {number} */ score) => 1 - share(score ** power, least ** power, most ** power);
  const middle = ((least ** power + most ** power) / 2) ** (1 / power);

  const plane = element("div", { class: "plane" },
    ...across.ticks.map((tick) => placed("x", tick, { left: `${100 * across.place(tick)}%` })),
    ...(most > least ? [least, middle, most] : scores.slice(0, 1)).map((score) => placed("y", format(score), { top: `${100 * down(score)}%` })),
    ...scored.map((trial) => {
      const dot = placed(trial.id === best ? "dot best" : "dot", "", {
        left: `${100 * across.place(trial.values[name])}%`,
        top: `${100 * down(trial.score)}%`,
        width: `${4 + 8 * Math.sqrt(trial.rounds / longest)}px`,
      });
      dot.title = `Trial ${trial.id}: ${spaced(name)} ${trial.values[name]}, ${title} ${format(trial.score)} at round ${count(trial.best_round)} of ${count(trial.rounds)}`;
      return dot;
    }));
  return element("div", { class: "scatter", role: "img", "aria-label": `${capitalised(title)} by ${spaced(name)}` },
    element("div", { class: "frame" }, plane), spaced(name));
}

/**
 * Keeps the labels of each plot's axis inside it and apart: one that would touch the label before
 * it goes to a second line, or is left out. Their widths are known only once they are on the page.
 * @param {HTMLElement} plots
 */
export function spaceTicks(plots) {
  for (const plot of plots.children) {
    const ticks = /** @type {HTMLElement[]} */ ([...plot.querySelectorAll(".x")]), takenUntil = [-Infinity, -Infinity];
    for (const tick of ticks) tick.style.transform = "";
    const room = plot.getBoundingClientRect(), boxes = ticks.map((tick) => tick.getBoundingClientRect());
    ticks.forEach((tick, i) => {
      const { left, right } = boxes[i], shift = Math.max(0, room.left - left) + Math.min(0, room.right - right);
      const line = takenUntil.findIndex((end) => end + TICK_GAP_PX <= left + shift);
      if (line >= 0) takenUntil[line] = right + shift;
      tick.style.transform = `translate(${shift}px, ${100 * Math.max(0, line)}%)`;
      tick.style.visibility = line < 0 ? "hidden" : "";
    });
  }
}

/** @param {string} kind @param {string} text @param {Record<string, string>} style */
function placed(kind, text, style) {
  const mark = element("span", { class: kind }, text);
  Object.assign(mark.style, style);
  return mark;
}

/** @param {number} value @param {number} least @param {number} most */
const share = (value, least, most) => (most > least ? (value - least) / (most - least) : 0.5);

/** A few choices are spaced evenly; numbers that span a factor of ten get a log scale. @param {string[]} values @returns {Axis} */
function axisFor(values) {
  const choices = [...new Set(values)], numeric = choices.every((choice) => Number.isFinite(Number(choice)));
  choices.sort(numeric ? (a, b) => Number(a) - Number(b) : naturally);
  const ends = [choices[0], choices[choices.length - 1]];
  if (!numeric || choices.length <= MOST_CHOICES) {
    return { place: (value) => share(choices.indexOf(value), 0, choices.length - 1), ticks: choices.length <= MOST_CHOICES ? choices : ends };
  }
  const [least, most] = ends.map(Number), logarithmic = least > 0 && most >= 10 * least;
  const scale = logarithmic ? Math.log : Number;
  const middle = logarithmic ? Math.sqrt(least * most) : (least + most) / 2;
  return {
    place: (value) => share(scale(Number(value)), scale(least), scale(most)),
    ticks: [ends[0], String(+middle.toPrecision(2)), ends[1]],
  };
}
