// Shows failures. One that only says that the coordinator was silent goes when it is heard again.

import { NoAnswer } from "./api.js";
import { setText } from "./dom.js";
import { capitalised } from "./format.js";
import { reworded } from "./wording.js";

/** How to clear each place that reports a silence. @type {Map<HTMLElement, () => void>} */
const silences = new Map();

/**
 * @param {HTMLElement} place
 * @param {Error} [failure] none clears the place
 * @param {() => void} [clear] for a place that has more to undo than its text
 */
export function showProblem(place, failure, clear = () => showProblem(place)) {
  setText(place, capitalised(reworded(failure?.message ?? "")));
  if (failure instanceof NoAnswer) silences.set(place, clear);
  else silences.delete(place);
}

export function clearSilences() {
  for (const clear of silences.values()) clear();
}
