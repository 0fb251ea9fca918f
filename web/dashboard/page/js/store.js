import { naturally } from "./format.js";
/** @import { ComputeNode, Job, JobChanges, NodeList, Server, Site, SiteList } from "./types.js" */

/** @param {Job} job */
export const hasEnded = (job) => job.state !== "pending" && job.state !== "running";

/** Without the sites, site:NAME may be a file's name. @param {Job} job */
export const isOnSites = (job) => job.parameters.sites !== undefined;

/** @typedef {"server" | "jobs" | "nodes" | "sites" | "selection" | "visit" | "kept"} Topic A visit is a selection that the user made. */

/** The chart has one more colour, for the selected job. */
const MOST_KEPT = 5;

/** The Store holds what the server last said, and which job is selected. */
export class Store {
  /** @type {Server | undefined} */
  server;
  /** Newest first. A job that changes is a new object. @type {Job[]} */
  jobs = [];
  /** @type {ComputeNode[]} */
  nodes = [];
  /** By id. @type {Site[]} */
  sites = [];
  /** Whether the jobs have arrived. */
  loaded = false;
  /** A job's id, though that job may be gone; "" only when there is no job. */
  selected = "";
  /** Jobs whose curves stay on the chart when another is selected. @type {string[]} */
  kept = [];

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

  /** @param {NodeList} list */
  setNodes(list) {
    // A Thrift client's list may still name a node that was lost.
    const nodes = list.nodes ?? [], listed = new Set(nodes.map((node) => node.address));
    this.nodes = nodes.concat(list.lost?.filter((node) => !listed.has(node.address)) ?? []);
    this.#emit("nodes");
  }

  /** @param {SiteList} list */
  setSites({ sites }) {
    this.sites = sites.toSorted((a, b) => naturally(a.id, b.id));
    this.#emit("sites");
  }

  /** @param {JobChanges} changes */
  changeJobs({ all, jobs, deleted }) {
    this.loaded ||= Boolean(all);
    if (all) this.#byId.clear();
    for (const job of jobs ?? []) this.#byId.set(job.id, job);
    for (const id of deleted ?? []) this.#byId.delete(id);
    this.jobs = [...this.#byId.values()].sort((a, b) => Number(b.id) - Number(a.id));

    if (!this.selected) this.select(this.firstChoice());
    if (this.loaded) this.keep(this.kept.filter((id) => this.#byId.has(id)));
    this.#emit("jobs");
  }

  /** A visitor starts with a job that runs. */
  firstChoice() {
    return (this.jobs.find((job) => job.state === "running") ?? this.jobs[0])?.id ?? "";
  }

  /** Shows a job that was just submitted, unless an event has brought newer news of it. @param {Job} job */
  welcome(job) {
    if (!this.#byId.has(job.id)) this.changeJobs({ jobs: [job] });
    this.visit(job.id);
  }

  /** Selects a job in a way that Back undoes. @param {string} id */
  visit(id) {
    this.select(id, "visit");
  }

  /** @param {string} id @param {Topic} [first] is told before those who follow every selection */
  select(id, first) {
    if (id === this.selected) return;
    this.selected = id;
    if (first) this.#emit(first);
    this.#emit("selection");
  }

  /** @param {string[]} ids the oldest first, which give way if there are too many */
  keep(ids) {
    const kept = [...new Set(ids)].slice(-MOST_KEPT);
    if (kept.join() === this.kept.join()) return;
    this.kept = kept;
    this.#emit("kept");
  }
}
