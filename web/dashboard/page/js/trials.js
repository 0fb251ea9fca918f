// A sweep's trials: a leader board, and a plot of the score against each swept parameter.

import { trialsAddress } from "./api.js";
import { byId, element, keyedRows, setAttribute, setState, setText, show } from "./dom.js";
import { capitalised, count, plural, spaced, tally } from "./format.js";
import { mainMeasure } from "./measures.js";
import { Pager } from "./pager.js";
import { scatter, spaceTicks } from "./scatter.js";
import { reworded } from "./wording.js";
/** @import { Histories } from "./histories.js" */
/** @import { Measure } from "./measures.js" */
/** @import { Store } from "./store.js" */
/** @import { Trial } from "./types.js" */

/** @typedef {{trial: Trial, names: string[], best: boolean, measure: Measure}} Ranked */

/** @param {Measure} measure */
const outcomes = (measure) => [capitalised(measure.title), "At round", "Rounds", "Bracket", "State"];

/** @param {Store} store @param {Histories} histories */
export function showTrials(store, histories) {
  const section = byId("trials"), table = byId("trial-table");
  const pager = new Pager(byId("trials-more"), table, 10, draw);
  const setRows = keyedRows(byId("trial-rows"), (/** @type {Ranked} */ { trial, names, measure }) => [trial.id, measure.key, ...names].join(), trialRow);
  const setColumns = keyedRows(byId("trial-columns"), String, () => {
    const cell = element("th", { scope: "col" });
    return { element: cell, update: (/** @type {string} */ label) => setText(cell, label) };
  });
  let drawnFor = "", behind = false;

  function draw() {
    // Rows change places, which would undo a selection of their text.
    const selection = getSelection();
    behind = drawnFor === store.selected && selection?.type === "Range" && section.contains(selection.anchorNode);
    if (behind) return;
    drawnFor = store.selected;

    const job = store.job(store.selected), { trials = [], best } = histories.of(store.selected)?.detail ?? {};
    show(section, trials.length > 0, byId("job-title"));
    if (!job || trials.length === 0) return;
    const measure = mainMeasure(job);
    /** Lower is better. @param {Trial} trial */
    const loss = (trial) => (measure.higherIsBetter ? -1 : 1) * (trial.score ?? trial.error ?? NaN);
    const names = Object.keys(trials[0].values);
    // Scores compare only at equal rounds, so the trials that went furthest come first.
    const ranked = trials.toSorted((a, b) =>
      Number(b.id === best) - Number(a.id === best) || Number(a.state === "failed") - Number(b.state === "failed") ||
      b.rounds - a.rounds || loss(a) - loss(b) || a.id - b.id);

    setText(byId("trials-summary"), [plural(trials.length, "trial"), ...tally(trials, ["running", "pending", "failed"])].join(" · "));
    setText(byId("trials-measure"), measure.title);
    setAttribute(byId("trials-download"), "href", trialsAddress(store.selected));
    byId("scatters").replaceChildren(...names.map((name) => scatter(name, trials, best, measure)));
    spaceTicks(byId("scatters"));
    setColumns(["Trial", ...names.map(heading), ...outcomes(measure)]);
    setRows(pager.cut(ranked).map((trial) => ({ trial, names, best: trial.id === best, measure })));
  }

  document.addEventListener("selectionchange", () => behind && draw());
  new ResizeObserver(() => spaceTicks(byId("scatters"))).observe(byId("scatters"));
  store.on(["selection"], draw);
  histories.onChange(draw);
}

/** @param {string} name */
const heading = (name) => capitalised(spaced(name));

/** @returns {import("./dom.js").Row<Ranked>} */
function trialRow() {
  const cell = (/** @type {string} */ label) => element("td", { "data-label": label });
  const name = element("th", { scope: "row" }), cells = Array.from({ length: 5 }, () => element("td")), [score, measured, rounds, bracket, outcome] = cells;
  const state = element("span", { class: "state" }), cause = element("bdi", { class: "failure" });
  const row = element("tr", {}, name, ...cells);
  outcome.append(state, cause);
  /** @type {HTMLElement[] | undefined} */
  let values;
  return {
    element: row,
    update({ trial, names, best, measure }) {
      outcomes(measure).forEach((label, i) => setAttribute(cells[i], "data-label", label));
      if (!values) name.after(...(values = names.map((name) => cell(heading(name)))));
      values.forEach((value, i) => setText(value, trial.values[names[i]]));
      row.classList.toggle("best", best);
      setText(name, `Trial ${trial.id}${best ? " (best)" : ""}`);
      setText(rounds, count(trial.rounds));
      setText(score, measure.format(trial.score ?? trial.error));
      setText(measured, trial.error === undefined ? "–" : count(trial.best_round));
      setText(bracket, count(trial.bracket));
      setState(state, trial.state);
      setText(cause, reworded(trial.cause ?? ""));
    },
  };
}
