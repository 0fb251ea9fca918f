// The HTTP API. Addresses are relative, so a proxy may serve the page under a prefix.

/** @import { History, Inspection, Job, Parameter, Server, Span, Upload } from "./types.js" */

const PATIENCE_MS = 30_000;

/** A failed request. Its status is 0 if the server has not spoken. */
export class ApiError extends Error {
  /** @param {number} status @param {string} message @param {string} [parameter] the one at fault */
  constructor(status, message, parameter) {
    super(message);
    this.status = status;
    this.parameter = parameter;
  }
}

/** The coordinator's silence, or a proxy's report of it. */
export class NoAnswer extends ApiError {
  /** @param {string} [message] */
  constructor(message = "the coordinator did not answer; check that it is running, then try again") {
    super(0, message);
  }
}

/** Passes on what is not the API's failure, since that is a bug. @param {unknown} caught */
export function asApiError(caught) {
  if (caught instanceof ApiError) return caught;
  throw caught;
}

/** @param {number} status @param {string} body */
function decode(status, body) {
  if (status === 0) throw new NoAnswer();
  if (status === 204) return undefined;
  let answer;
  try {
    answer = JSON.parse(body);
  } catch {
    if ([502, 503, 504].includes(status)) throw new NoAnswer();
    if (status === 413) throw new ApiError(status, "a proxy refused the request as too large; raise its limit on request bodies (client_max_body_size in nginx), or send a smaller file");
    throw new ApiError(status, `the answer, with status ${status}, is not the coordinator's; check any proxy in between`);
  }
  if (status >= 400) throw new ApiError(status, answer.error ?? `the request failed with status ${status}`, answer.parameter);
  return answer;
}

let clockOffset = 0;

/** The time by the server's clock, which is the one that jobs are stamped with. */
export const serverTime = () => Date.now() + clockOffset;

/** @param {Response} response */
function setClock(response) {
  // The header counts whole seconds, so only a larger difference is real.
  const offset = Date.parse(response.headers.get("Date") ?? "") - Date.now();
  clockOffset = Math.abs(offset) > 3000 ? offset : 0;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {{headers?: Record<string, string>, signal?: AbortSignal}} [options] a signal takes the place of the time limit
 */
async function call(method, path, body, { headers, signal = AbortSignal.timeout(PATIENCE_MS) } = {}) {
  let status = 0, text = "";
  try {
    const response = await fetch(`api/${path}`, {
      method,
      body: body && JSON.stringify(body),
      headers: { ...(body && { "Content-Type": "application/json" }), ...headers },
      signal,
    });
    setClock(response);
    text = await response.text();
    status = response.status;
  } catch {
    // A browser does not say why a request failed. The status stays 0.
  }
  return decode(status, text);
}

export const eventsAddress = "api/events";

/** @param {string} id */
export const modelAddress = (id) => `api/jobs/${id}/model`;

/** @param {string} id */
export const reportAddress = (id) => `api/jobs/${id}/report`;

/** @param {string} id */
export const trialsAddress = (id) => `api/sweeps/${id}/trials`;

/** @returns {Promise<Server>} */
export const server = () => call("GET", "server");

/** @returns {Promise<{parameters: Parameter[], default_models: Record<string, string>, suggested_models: Record<string, string>}>} */
export const schema = () => call("GET", "schema");

/** @returns {Promise<import("./types.js").SiteList>} */
export const sites = () => call("GET", "sites");

/** @param {string} id @param {number} errorsFrom @returns {Promise<Job & Partial<History>>} */
export const job = (id, errorsFrom) => call("GET", `jobs/${id}?errors_from=${errorsFrom}`);

/** @param {Record<string, string>} parameters @param {string} key @returns {Promise<Job>} */
export const submit = (parameters, key) => call("POST", "jobs", parameters, { headers: { "Idempotency-Key": key } });

/** @param {Record<string, string>} parameters an upload, and how to read it @returns {Promise<{columns?: string[]}>} */
export const columns = (parameters) => call("POST", "columns", parameters);

/** It takes as long as reading the whole table. @param {Record<string, string>} parameters @param {AbortSignal} signal @returns {Promise<Inspection>} */
export const inspect = (parameters, signal) => call("POST", "inspect", parameters, { signal });

/**
 * @param {string} id
 * @param {File} file
 * @param {Record<string, string>} options
 * @param {AbortSignal} signal
 * @returns {Promise<{csv: Blob, rows: number, notes: string[]}>}
 */
export async function predict(id, file, options, signal) {
  const body = new FormData(), address = `api/jobs/${id}/predict?${new URLSearchParams({ ...options, name: file.name })}`;
  body.append("file", file);
  const response = await fetch(address, { method: "POST", body, signal }).catch(() => undefined);
  const csv = await response?.blob().catch(() => undefined);
  if (!response || !csv) throw new NoAnswer();
  if (!response.headers.has("Gaggle-Rows")) return decode(response.status, await csv.text());
  return { csv, rows: Number(response.headers.get("Gaggle-Rows")), notes: JSON.parse(response.headers.get("Gaggle-Notes") ?? "[]") };
}

/** @param {string} id @returns {Promise<Job>} */
export const cancel = (id) => call("POST", `jobs/${id}/cancel`);

/** @param {string} id @returns {Promise<void>} */
export const remove = (id) => call("DELETE", `jobs/${id}`);

/**
 * @param {string} id a job's, or "" for all
 * @param {number} limit
 * @returns {Promise<{spans: Span[] | null}>}
 */
export const timeline = (id, limit) => call("GET", `timeline?job=${id}&limit=${limit}`);

/** @param {string} token @returns {Promise<void>} */
export const login = (token) => call("POST", "login", { token });

/** @returns {Promise<void>} */
export const logout = () => call("POST", "logout");

/**
 * Uses XMLHttpRequest because fetch does not report an upload's progress. It sends a form because
 * Chromium refuses a bare File that was saved after it was chosen, even a fresh copy.
 * @param {File} file
 * @param {(sent: number, total: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<Upload>}
 */
export async function upload(file, onProgress, signal) {
  const request = new XMLHttpRequest(), form = new FormData();
  form.append("file", file);
  await new Promise((resolve) => {
    request.open("POST", `api/uploads?name=${encodeURIComponent(file.name)}`);
    request.upload.onprogress = (event) => onProgress(event.loaded, event.total);
    request.onloadend = resolve;
    signal.onabort = () => request.abort();
    request.send(form);
  });
  if (request.status === 0) throw new NoAnswer("the upload broke off; check that the coordinator is running and that no proxy limits the size, then press Train");
  return decode(request.status, request.responseText);
}
