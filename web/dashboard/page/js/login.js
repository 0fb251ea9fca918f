// The token prompt. The token goes to the server once, and the page keeps nothing of it.

import * as api from "./api.js";
import { byId, show } from "./dom.js";
import { showProblem } from "./problem.js";
/** @import { Store } from "./store.js" */

/** Resolves when the server has accepted a token. @returns {Promise<void>} */
export function askForToken() {
  const dialog = byId("login", HTMLDialogElement), input = byId("token", HTMLInputElement), problem = byId("token-error");
  // The page is of no use without the token, and not every browser knows closedby="none".
  dialog.onclose = () => dialog.showModal();
  dialog.showModal();

  return new Promise((resolve) => {
    byId("login-form").onsubmit = async (event) => {
      event.preventDefault();
      showProblem(problem);
      try {
        await api.login(input.value.trim());
      } catch (caught) {
        showProblem(problem, api.asApiError(caught));
        input.select();
        return;
      }
      input.value = "";
      dialog.onclose = null;
      dialog.close();
      resolve();
    };
  });
}

/** @param {Store} store */
export function offerSignOut(store) {
  const button = byId("sign-out");
  store.on(["server"], () => show(button, Boolean(store.server?.token)));
  // A hidden window has no stream whose end would tell it.
  const windows = new BroadcastChannel(`signed out of ${location.pathname}`);
  windows.onmessage = () => location.reload();
  button.addEventListener("click", async () => {
    showProblem(byId("sign-out-error"));
    try {
      await api.logout();
    } catch (caught) {
      // This stays when the coordinator is back, because it is still true then.
      return showProblem(byId("sign-out-error"), new Error(`signing out failed, so you may still be signed in: ${why(api.asApiError(caught))}`));
    }
    windows.postMessage("");
    location.reload();
  });
}

/** @param {api.ApiError} failure */
const why = (failure) => (failure instanceof api.NoAnswer ? "the request was not answered; press Sign out again" : failure.message);
