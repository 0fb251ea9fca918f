// A uPlot chart of error by round that follows its box's width and the colour scheme.

import uPlot from "../third_party/uplot/uPlot.esm.js";
import { count, percent } from "./format.js";

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {(number | null)[]} errors one for each round from 0; null where there is none
 * @property {number} colour picks one of the theme's --series-N
 */

export const COLOURS = 6;

const HEIGHT = 250;
const WHOLE_STEPS = Array.from({ length: 8 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();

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

  /** @param {Line[]} lines @param {number} lastRound where the axis ends @param {boolean} logarithmic */
  draw(lines, lastRound, logarithmic) {
    const rounds = Array.from({ length: Math.max(...lines.map((line) => line.errors.length)) }, (_, round) => round);
    // An error of zero has no place on a log scale.
    const columns = lines.map(({ errors }) => rounds.map((round) => (logarithmic && !errors[round] ? null : errors[round] ?? null)));
    const shape = JSON.stringify([lines.map((line) => [line.label, line.colour]), logarithmic]);
    this.#lastRound = Math.max(1, lastRound);
    if (this.#plot && shape === this.#shape) {
      this.#plot.setData([rounds, ...columns]);
      return;
    }
    this.#shape = shape;
    this.#plot?.destroy();
    this.#plot = new uPlot(this.#options(lines, logarithmic), [rounds, ...columns], this.#box);
  }

  /** @param {Line[]} lines @param {boolean} logarithmic @returns {uPlot.Options} */
  #options(lines, logarithmic) {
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
        y: logarithmic ? { distr: 3 } : { range: (_, _least, most) => [0, most ? Math.min(1, 1.05 * most) : 1] },
      },
      axes: [
        { ...axis, size: 28, space: 64, incrs: WHOLE_STEPS, values: (_, ticks) => ticks.map((tick) => count(tick)) },
        { ...axis, size: 48, values: (_, ticks) => ticks.map((tick) => (tick == null ? "" : `${+(100 * tick).toPrecision(3)}%`)) },
      ],
      series: [
        { label: "Round", value: (_, round) => (round == null ? "–" : count(round)) },
        ...lines.map((line) => /** @type {uPlot.Series} */ ({
          label: line.label,
          stroke: themed(`--series-${line.colour}`),
          fill: lines.length === 1 ? themed(`--series-${line.colour}`, "18") : undefined,
          width: 2,
          spanGaps: true,
          points: { size: 5, space: 14, fill: themed(`--series-${line.colour}`) },
          // Away from the pointer, the legend gives the latest error.
          value: (plot, error, series, round) => percent(round == null ? Array.from(plot.data[series]).findLast((e) => e != null) : error),
        })),
      ],
    };
  }
}
