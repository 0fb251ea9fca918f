/** @import { ComputeNode, Job, JobChanges, Server } from "./types.js" */

/** @param {Job} job */
export const hasEnded = (job) => job.state !== "pending" && job.state !== "running";

/** @typedef {"server" | "jobs" | "nodes" | "selection"} Topic */

/** The Store holds what the server last said, and which job is selected. */
export class Store {
  /** @type {Server | undefined} */
  server;
  /** Newest first. A job that changes is a new object. @type {Job[]} */
  jobs = [];
  /** @type {ComputeNode[]} */
  nodes = [];
  /** A job's id; "" only when there is no job. */
  selected = "";

  /** @type {Map<string, Job>} */
  #byId = new Map();
  #events = new EventTarget();

  /** @param {Topic[]} topics @param {() => void} listener */
  on(topics, listener) {
    for (const topic of topics) this.#events.addEventListener(topic, () => listener());
  }

  /** @param {Topic} topic */
  #emit(topic) {
    this.#events.dispatchEvent(new Event(topic));
  }

  /** @param {string} id */
  job(id) {
    return this.#byId.get(id);
  }

  /** @param {Server} server */
  setServer(server) {
    this.server = server;
    this.#emit("server");
  }

  /** @param {ComputeNode[]} nodes */
  setNodes(nodes) {
    this.nodes = nodes;
    this.#emit("nodes");
  }

  /** @param {JobChanges} changes */
  changeJobs({ all, jobs, deleted }) {
    const place = this.jobs.findIndex((job) => job.id === this.selected);
    if (all) this.#byId.clear();
    for (const job of jobs ?? []) this.#byId.set(job.id, job);
    for (const id of deleted ?? []) this.#byId.delete(id);
    this.jobs = [...this.#byId.values()].sort((a, b) => Number(b.id) - Number(a.id));

    if (!this.#byId.has(this.selected)) {
      // A deleted job's neighbour takes over. A visitor starts with one that runs.
      const heir = place >= 0 ? this.jobs[place] ?? this.jobs.at(-1) : this.jobs.find((job) => job.state === "running");
      this.select((heir ?? this.jobs[0])?.id ?? "");
    }
    this.#emit("jobs");
  }

  /** Shows a job that was just submitted, unless an event has brought newer news of it. @param {Job} job */
  welcome(job) {
    if (!this.#byId.has(job.id)) this.changeJobs({ jobs: [job] });
    this.select(job.id);
  }

  /** @param {string} id */
  select(id) {
    if (id === this.selected) return;
    this.selected = id;
    this.#emit("selection");
  }
}
