// The token prompt. The token goes to the server once, and the page keeps nothing of it.

import * as api from "./api.js";
import { announce, byId, setText, show } from "./dom.js";
import { capitalised } from "./format.js";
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
      setText(problem, "");
      try {
        await api.login(input.value.trim());
      } catch (caught) {
        setText(problem, capitalised(api.asApiError(caught).message));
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
  button.addEventListener("click", () => {
    api.logout().then(() => location.reload(), (caught) => announce(api.asApiError(caught).message));
  });
}
