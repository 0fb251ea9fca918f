import { byId, setText } from "./dom.js";

/**
 * Asks before something that cannot be undone. Unlike window.confirm, it lets the page run on.
 * @param {string} question
 * @param {string} consequence
 * @param {string} action the label of the button that agrees
 * @returns {Promise<boolean>}
 */
export function confirm(question, consequence, action) {
  const dialog = byId("confirm", HTMLDialogElement);
  setText(byId("confirm-title"), question);
  setText(byId("confirm-text"), consequence);
  setText(byId("confirm-yes"), action);
  byId("confirm-yes").onclick = () => dialog.close("yes");
  byId("confirm-no").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
