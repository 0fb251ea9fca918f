// The shapes of the HTTP API, for JSDoc. docs/api.md explains each key.

/** @typedef {string | number | boolean | number[] | string[]} Value */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"train" | "thrift" | "sweep"} kind
 * @property {string} name
 * @property {"pending" | "running" | "finished" | "failed" | "cancelled"} state
 * @property {string} [cause]
 * @property {"turn" | "nodes" | "shards" | "sites" | "disk"} [waiting_for]
 * @property {string} [waiting]
 * @property {string} submitted
 * @property {string} [started]
 * @property {string} [ended]
 * @property {Record<string, Value>} parameters
 * @property {Record<string, Value>} [used_parameters]
 * @property {{ranges?: Record<string, string>, min_rounds?: number, max_rounds?: number, factor?: number, grid?: boolean, random?: boolean, metric?: string}} [spec] a sweep's
 * @property {number} round
 * @property {number} rounds
 * @property {number} [shards]
 * @property {number} [resumed_from_round]
 * @property {number} [latest_error]
 * @property {number} [validation_error]
 * @property {"classification" | "regression"} [task]
 * @property {Record<string, number | undefined>} [metrics]
 * @property {Record<string, number | undefined>} [baseline]
 * @property {number[]} [interval]
 * @property {number} [training_rows]
 * @property {number} [validation_rows]
 * @property {boolean} [on_training_rows]
 * @property {string} [positive_class]
 * @property {SiteScores[]} [sites]
 */

/** @typedef {{id: string, training_rows: number, validation_rows: number, metrics: Record<string, number | undefined>, bytes_sent: number}} SiteScores */

/**
 * What lists and events leave out of a job.
 * @typedef {object} History
 * @property {number[]} errors
 * @property {{time: string, text: string}[]} notices
 * @property {{trials?: Trial[], best?: number}} [detail] a sweep's
 * @property {string} [label]
 * @property {Importance[]} [importance]
 * @property {boolean} [report]
 */

/** @typedef {{column: string, loss: number}} Importance */

/**
 * @typedef {object} Trial
 * @property {number} id
 * @property {number} bracket
 * @property {Record<string, string>} values
 * @property {"pending" | "running" | "waiting" | "stopped" | "finished" | "failed"} state
 * @property {number} rounds
 * @property {number} best_round the one after which its error was measured
 * @property {number} [error]
 * @property {number} [score] by the sweep's metric, unless that is its error
 * @property {string} [cause]
 */

/** @typedef {{all?: boolean, jobs?: Job[], deleted?: string[]}} JobChanges */

/**
 * @typedef {object} ComputeNode
 * @property {string} address
 * @property {string} id the one that it joined under, or ""
 * @property {string} [kind]
 * @property {boolean} [member]
 * @property {"probing" | "idle" | "busy" | "refusing" | "down" | "unused" | "lost"} state
 * @property {string} [lost] when it was
 * @property {string} [version]
 * @property {string} [kernel]
 * @property {number} slots
 * @property {number} running
 * @property {number} done
 * @property {number} refusals
 * @property {number} failures
 * @property {number} [rows_per_second]
 * @property {boolean} [slow]
 * @property {string} [last_error]
 */

/** @typedef {{nodes: ComputeNode[] | null, lost?: ComputeNode[]}} NodeList */

/**
 * @typedef {object} Site
 * @property {string} id
 * @property {string} address
 * @property {"connected" | "away"} state
 * @property {string} since
 * @property {boolean} tls
 * @property {string} version
 * @property {SiteTable[]} tables
 */

/** @typedef {{name: string, columns: string[]}} SiteTable */

/** @typedef {{sites: Site[]}} SiteList */

/**
 * @typedef {object} Span
 * @property {string} node
 * @property {string} job its id, with "/TRIAL" after a sweep's
 * @property {number} round
 * @property {string} shard
 * @property {string} start
 * @property {string} end
 * @property {string} outcome
 */

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {"integer" | "number" | "integers" | "choice" | "string" | "path" | "boolean" | "time"} type
 * @property {string} description
 * @property {number} [min]
 * @property {string[]} [choices]
 * @property {number | null} default
 * @property {Record<string, number | null>} [defaults] of each model that takes it, unless all jobs do
 * @property {"table" | "folder" | "sites"} [data]
 */

/** @typedef {{data: string, name: string, bytes: number, columns?: string[]}} Upload */

/** @typedef {{rows: number, task?: string, columns: InspectedColumn[], notes: string[], faults: string[], awaited?: string, sites?: InspectedSite[], differences?: string[]}} Inspection */

/** @typedef {{id: string, rows: number, classes?: {value: string, count: number}[]}} InspectedSite */

/**
 * @typedef {object} InspectedColumn
 * @property {string} name
 * @property {string} type
 * @property {boolean} used
 * @property {boolean} label
 * @property {string} [why]
 * @property {number} missing
 * @property {number} [min]
 * @property {number} [max]
 * @property {string} [from]
 * @property {string} [to]
 * @property {number} [distinct]
 * @property {{value: string, count: number}[]} [commonest]
 */

/** @typedef {{version: string, local: boolean, max_upload_bytes: number, token: boolean, thrift_port: number}} Server */

export {};
