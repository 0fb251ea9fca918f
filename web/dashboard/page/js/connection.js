// Keeps the store fed by server-sent events, and shows whether it is.

import * as api from "./api.js";
import { announce, byId, setState, setText, show } from "./dom.js";
import { askForToken } from "./login.js";
import { clearSilences } from "./problem.js";
/** @import { Store } from "./store.js" */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
const CHECK_EVERY_MS = 20_000;

/**
 * @param {Store} store
 * @param {() => Promise<void>} prepare loads what the page needs besides events, on each connection
 */
export async function stayConnected(store, prepare) {
  for (let wait = FIRST_RETRY_MS; ; wait = Math.min(2 * wait, LONGEST_RETRY_MS)) {
    await untilVisible();
    try {
      // EventSource hides the status, so an ordinary request finds out about the token.
      const server = await api.server();
      store.setServer(server);
      setText(byId("version"), server.version);
      // The stream starts with no sites event if there are none, and a restarted coordinator has forgotten those on show.
      store.setSites(await api.sites());
      await prepare();
      await listen(store, () => {
        wait = FIRST_RETRY_MS;
        showConnected(true);
        clearSilences();
      });
      if (document.hidden) continue;
    } catch (caught) {
      if (api.asApiError(caught).status === 401) {
        // The session has ended, and only a new page is sure to hold nothing of what it showed.
        if (store.server) return location.reload();
        await askForToken();
        continue;
      }
    }
    showConnected(false);
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

async function untilVisible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/**
 * Reads the stream until it breaks or the tab is hidden. A browser allows six connections
 * to a server, so streams kept by forgotten tabs would stall the tab in use.
 * @param {Store} store
 * @param {() => void} onLive
 */
async function listen(store, onLive) {
  const source = new EventSource(api.eventsAddress), listening = new AbortController();
  source.addEventListener("jobs", (event) => {
    const changes = JSON.parse(event.data);
    store.changeJobs(changes);
    if (changes.all) onLive();
  });
  source.addEventListener("nodes", (event) => store.setNodes(JSON.parse(event.data)));
  source.addEventListener("sites", (event) => store.setSites(JSON.parse(event.data)));

  let check;
  await new Promise((end) => {
    source.onerror = end;
    document.addEventListener("visibilitychange", end, { signal: listening.signal });
    // A machine that vanishes closes no connection.
    check = setInterval(() => api.server().catch(end), CHECK_EVERY_MS);
  });
  clearInterval(check);
  listening.abort();
  source.close();
}

/** @param {boolean} connected */
function showConnected(connected) {
  const banner = byId("offline");
  if (banner.hidden !== connected) announce(connected ? "Connected again." : "The connection to the coordinator is lost.");
  show(banner, !connected);
  setState(byId("connection"), connected ? "live" : "lost", connected ? "Live" : "Reconnecting");
}
