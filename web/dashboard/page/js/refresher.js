import { asApiError } from "./api.js";

/**
 * Wraps a function that fetches something. However often the result is called, one fetch
 * runs at a time, with a rest after each, and the last call is always followed by a fetch.
 * A fetch that the server did not answer is tried again.
 * @param {() => Promise<void>} fetchOnce
 * @param {number} restMs
 * @returns {(urgent?: boolean) => void} urgent cuts the rest short, for a user who waits
 */
export function refresher(fetchOnce, restMs) {
  const retryMs = 3000;
  let wanted = false, hurried = false, running = false, wake = () => {};

  async function run() {
    while (wanted) {
      wanted = hurried = false;
      let rest = restMs;
      try {
        await fetchOnce();
      } catch (caught) {
        const { status } = asApiError(caught);
        if (status === 0 || status >= 500) [wanted, rest] = [true, retryMs];
      }
      if (hurried) continue;
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
        setTimeout(wake, rest);
      });
    }
  }

  return (urgent = false) => {
    wanted = true;
    hurried ||= urgent;
    if (urgent) wake();
    if (running) return;
    running = true;
    run().finally(() => (running = false));
  };
}
