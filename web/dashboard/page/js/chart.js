// A uPlot chart of error or RMSE by round that follows its box's width and the colour scheme.

import uPlot from "../third_party/uplot/uPlot.esm.js";
import { amount, count } from "./format.js";
/** @import { Measure } from "./measures.js" */

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {number[]} errors one for each round from 0
 * @property {number} colour picks one of the theme's --series-N
 */

export const COLOURS = 6;

const HEIGHT = 250;
const WHOLE_STEPS = Array.from({ length: 8 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();

/** @param {Measure} measure @returns {uPlot.Scale} */
const linearScale = ({ share }) => ({ range: (_, _least, most) => [0, most ? Math.min(share ? 1 : Infinity, 1.05 * most) : 1] });

/** An error of zero has no place on it, and is drawn along the bottom. @param {Measure} measure @returns {uPlot.Scale} */
const logScale = ({ share }) => ({
  distr: 3,
  range(_, least, most) {
    const top = share || !(most > 0) ? 1 : 10 ** Math.ceil(Math.log10(most));
    return [least > 0 && least <= top ? 10 ** Math.floor(Math.log10(0.99 * least)) : top / 100, top];
  },
  clamp: (_, _error, bottom) => bottom,
});

/** @param {Measure} measure @param {number | null} tick @param {boolean} orLess */
function tickLabel({ share }, tick, orLess) {
  if (tick == null) return "";
  return (orLess ? "≤" : "") + (share ? `${+(100 * tick).toPrecision(3)}%` : amount(tick, 3));
}

export class Chart {
  #box;
  /** @type {uPlot | undefined} */
  #plot;
  /** What the plot was built for. While it holds, new data leaves the cursor and the legend alone. */
  #shape = "";
  #lastRound = 1;

  /** @param {HTMLElement} box */
  constructor(box) {
    this.#box = box;
    new ResizeObserver(() => requestAnimationFrame(() => this.#fit())).observe(box);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#plot?.redraw());
  }

  #fit() {
    const width = this.#box.clientWidth;
    if (width > 0 && width !== this.#plot?.width) this.#plot?.setSize({ width, height: HEIGHT });
  }

  /** @param {Line[]} lines @param {number} lastRound where the axis ends @param {boolean} logarithmic @param {Measure} measure */
  draw(lines, lastRound, logarithmic, measure) {
    const rounds = Array.from({ length: Math.max(...lines.map((line) => line.errors.length)) }, (_, round) => round);
    const columns = lines.map(({ errors }) => rounds.map((round) => errors[round] ?? null));
    const shape = JSON.stringify([lines.map((line) => [line.label, line.colour]), logarithmic, measure.key]);
    this.#lastRound = Math.max(1, lastRound);
    if (this.#plot && shape === this.#shape) {
      this.#plot.setData([rounds, ...columns]);
      return;
    }
    this.#shape = shape;
    this.#plot?.destroy();
    this.#plot = new uPlot(this.#options(lines, logarithmic, measure), [rounds, ...columns], this.#box);
  }

  /** @param {Line[]} lines @param {boolean} logarithmic @param {Measure} measure @returns {uPlot.Options} */
  #options(lines, logarithmic, measure) {
    const style = getComputedStyle(this.#box);
    /** @param {string} name @param {string} [alpha] two hex digits */
    const themed = (name, alpha = "") => () => style.getPropertyValue(name).trim() + alpha;
    const axis = { font: `12px ${style.fontFamily}`, stroke: themed("--muted"), grid: { stroke: themed("--line"), width: 1 }, ticks: { show: false } };
    return {
      width: this.#box.clientWidth,
      height: HEIGHT,
      padding: [10, 20, 0, 0],
      cursor: { y: false, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: () => [0, this.#lastRound] },
        y: logarithmic ? logScale(measure) : linearScale(measure),
      },
      axes: [
        { ...axis, size: 28, space: 64, incrs: WHOLE_STEPS, values: (_, ticks) => ticks.map((tick) => count(tick)) },
        { ...axis, size: measure.share ? 52 : 76, values: (_, ticks) => ticks.map((tick, i) => tickLabel(measure, tick, logarithmic && i === 0)) },
      ],
      series: [
        { label: "Round", value: (_, round) => (round == null ? "–" : count(round)) },
        ...lines.map((line) => /** @type {uPlot.Series} */ ({
          label: line.label,
          stroke: themed(`--series-${line.colour}`),
          fill: lines.length === 1 ? themed(`--series-${line.colour}`, "18") : undefined,
          width: 2,
          points: { size: 5, space: 14, fill: themed(`--series-${line.colour}`) },
          // Away from the pointer, the legend gives the latest error.
          value: (plot, error, series, round) => measure.format(round == null ? Array.from(plot.data[series]).findLast((e) => e != null) : error),
        })),
      ],
    };
  }
}
