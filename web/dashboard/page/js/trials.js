// A sweep's trials: a leader board, and a plot of the error against each swept parameter.

import { trialsAddress } from "./api.js";
import { byId, element, keyedRows, setAttribute, setState, setText, show } from "./dom.js";
import { capitalised, count, percent, plural, spaced, tally } from "./format.js";
import { Pager } from "./pager.js";
import { scatter, spaceTicks } from "./scatter.js";
import { hasEnded } from "./store.js";
/** @import { Histories } from "./histories.js" */
/** @import { Store } from "./store.js" */
/** @import { Trial } from "./types.js" */

/** @typedef {{trial: Trial, names: string[], best: boolean}} Ranked */

const OUTCOMES = ["Error", "At round", "Rounds", "Bracket", "State"];

/** @param {Store} store @param {Histories} histories */
export function showTrials(store, histories) {
  const section = byId("trials"), table = byId("trial-table");
  const pager = new Pager(byId("trials-more"), table, 10, draw);
  const setRows = keyedRows(byId("trial-rows"), (/** @type {Ranked} */ { trial, names }) => [trial.id, ...names].join(), trialRow);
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

    const job = store.job(store.selected), { trials: stored = [], best } = histories.of(store.selected)?.detail ?? {};
    const trials = job && hasEnded(job) ? stored.map(cutShort) : stored;
    show(section, trials.length > 0, byId("job-title"));
    if (trials.length === 0) return;
    const names = Object.keys(trials[0].values);
    // Errors compare only at equal rounds, so the trials that went furthest come first.
    const ranked = trials.toSorted((a, b) =>
      Number(b.id === best) - Number(a.id === best) || Number(a.state === "failed") - Number(b.state === "failed") ||
      b.rounds - a.rounds || (a.error ?? 2) - (b.error ?? 2) || a.id - b.id);

    setText(byId("trials-summary"), [plural(trials.length, "trial"), ...tally(trials, ["running", "pending", "failed", "cancelled"])].join(" · "));
    setAttribute(byId("trials-download"), "href", trialsAddress(store.selected));
    byId("scatters").replaceChildren(...names.map((name) => scatter(name, trials, best)));
    spaceTicks(byId("scatters"));
    setColumns(["Trial", ...names.map(heading), ...OUTCOMES]);
    setRows(pager.cut(ranked).map((trial) => ({ trial, names, best: trial.id === best })));
  }

  document.addEventListener("selectionchange", () => behind && draw());
  new ResizeObserver(() => spaceTicks(byId("scatters"))).observe(byId("scatters"));
  store.on(["selection"], draw);
  histories.onChange(draw);
}

/** A sweep that an earlier version stored has its trials as they were when it was stopped. @param {Trial} trial @returns {Trial} */
const cutShort = (trial) => (["pending", "running", "waiting"].includes(trial.state) ? { ...trial, state: "cancelled" } : trial);

/** @param {string} name */
const heading = (name) => capitalised(spaced(name));

/** @returns {import("./dom.js").Row<Ranked>} */
function trialRow() {
  const cell = (/** @type {string} */ label) => element("td", { "data-label": label });
  const name = element("th", { scope: "row" }), [error, measured, rounds, bracket, outcome] = OUTCOMES.map(cell);
  const state = element("span", { class: "state" }), cause = element("bdi", { class: "failure" });
  const row = element("tr", {}, name, error, measured, rounds, bracket, outcome);
  outcome.append(state, cause);
  /** @type {HTMLElement[] | undefined} */
  let values;
  return {
    element: row,
    update({ trial, names, best }) {
      if (!values) name.after(...(values = names.map((name) => cell(heading(name)))));
      values.forEach((value, i) => setText(value, trial.values[names[i]]));
      row.classList.toggle("best", best);
      setText(name, `Trial ${trial.id}${best ? " (best)" : ""}`);
      setText(rounds, count(trial.rounds));
      setText(error, percent(trial.error));
      setText(measured, trial.error === undefined ? "–" : count(trial.best_round));
      setText(bracket, count(trial.bracket));
      setState(state, trial.state);
      setText(cause, trial.cause ?? "");
    },
  };
}
