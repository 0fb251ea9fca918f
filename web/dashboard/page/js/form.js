// The form that submits a job. Its fields come from the server's schema, and it shows
// and sends only those that apply to the chosen data and model.

import * as api from "./api.js";
import { ColumnField } from "./column.js";
import { announce, byId, setAttribute, setText, show } from "./dom.js";
import { fieldFor, placeholder } from "./fields.js";
import { spaced } from "./format.js";
import { showProblem } from "./problem.js";
import { UploadField } from "./upload.js";
/** @import { Field } from "./fields.js" */
/** @import { Store } from "./store.js" */
/** @import { Job, Parameter } from "./types.js" */

/** @typedef {{parameter: Parameter, field: Field}} Entry */

export class TrainForm {
  #store;
  #form = byId("train", HTMLFormElement);
  /** A parameter may have two fields, of which one at most is shown. @type {Entry[]} */
  #entries = [];
  /** @type {{table: UploadField, column: ColumnField} | undefined} */
  #uploads;
  /** The model of a job that names none, by its kind of data. @type {Record<string, string>} */
  #defaultModels = {};
  #busy = false;
  /** A request that got no answer. Sent again under its key, it cannot make a second job. */
  #unanswered = { body: "", key: "" };

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    this.#form.addEventListener("input", () => this.#adapt());
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    // The coordinator answers sooner than a finger moves, so being busy does not stop a second job.
    byId("submit").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
    this.#form.addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && event.preventDefault());
    byId("try-letters").addEventListener("click", (event) => {
      if (event.detail > 1) return;
      this.#sources.value = "letters";
      this.#adapt();
      this.#submit();
    });
  }

  /** Builds the fields once, so that a reconnection loses nothing typed. */
  async load() {
    if (this.#entries.length > 0) return;
    const { parameters, default_models } = await api.schema();
    this.#defaultModels = default_models;
    const limit = () => this.#store.server?.max_upload_bytes ?? Infinity;
    const column = new ColumnField("field-column", "Column to predict");
    const table = new UploadField("file-data", "Table", "A CSV file with one example a row; gzip is fine too.", limit, () => {
      if (table.upload?.columns) column.offer(table.upload.columns);
      this.#adapt();
    });
    const validation = new UploadField("file-validate", "Validate", "A file of validation rows, in place of a holdout", limit, () => this.#adapt());
    validation.makeOptional();
    /** For an upload, these stand in for the plain fields. @type {Record<string, Field>} */
    const forUploads = { data: table, validate: validation, label: column };
    this.#uploads = { table, column };

    // Paths take a whole row, so they go last and leave no hole among the pairs.
    const last = (/** @type {Parameter} */ { name, type }) => Number(type === "path" && name !== "data");
    for (const parameter of parameters.toSorted((a, b) => last(a) - last(b))) {
      const fields = [fieldFor(parameter), forUploads[parameter.name]].filter(Boolean);
      const place = ["data", "label"].includes(parameter.name) ? "main-fields" : "more-fields";
      byId(place).append(...fields.map((field) => field.element));
      this.#entries.push(...fields.map((field) => ({ parameter, field })));
    }
    setText(byId("field-data-hint"), "A folder of shards or a table file, on the coordinator's machine");
    this.#adapt();
  }

  get #sources() {
    return /** @type {RadioNodeList} */ (this.#form.elements.namedItem("source"));
  }

  /** @param {string | undefined} name */
  #shownField(name) {
    return this.#entries.find(({ parameter, field }) => parameter.name === name && field.shown)?.field;
  }

  #adapt() {
    const source = this.#sources.value;
    // A path may be a table or a folder, so it settles nothing.
    const model = this.#shownField("model")?.value || { upload: this.#defaultModels.table, letters: this.#defaultModels.folder }[source];
    for (const { parameter, field } of this.#entries) {
      field.shown = this.#suits(source, { parameter, field }) && (!parameter.defaults || !model || model in parameter.defaults);
      if (field.control instanceof HTMLInputElement && field.control.type === "text") field.control.placeholder = placeholder(parameter, model);
    }
    show(byId("letters-note"), source === "letters");
    const changed = this.#entries.filter(({ field }) => field.shown && field.value && byId("settings").contains(field.element));
    setText(byId("settings-changed"), changed.map(summarise).join(", ") || "automatic");
  }

  /** @param {string} source @param {Entry} entry */
  #suits(source, { parameter, field }) {
    const choosesColumn = field === this.#uploads?.column;
    if (source !== "upload") {
      if (field instanceof UploadField || choosesColumn) return false;
      return source === "path" || (!parameter.data && parameter.type !== "path");
    }
    if (parameter.name === "label") {
      const table = this.#uploads?.table;
      return Boolean(table?.upload) && choosesColumn === Boolean(table?.upload?.columns);
    }
    return parameter.data !== "folder" && (parameter.type !== "path" || field instanceof UploadField);
  }

  async #submit() {
    if (this.#busy) return;
    if (this.#entries.length === 0) return this.#blame(new api.NoAnswer("the coordinator has not answered yet; try again in a moment"));
    this.#setBusy(true);
    showProblem(byId("train-error"));
    for (const { field } of this.#entries) field.blame();
    try {
      const job = await this.#send().catch((caught) => {
        // An upload is deleted with its last job, and the file is still here to be sent again.
        const field = this.#shownField(api.asApiError(caught).parameter);
        if (!(field instanceof UploadField && caught.status === 400)) throw caught;
        for (const entry of this.#entries) if (entry.field instanceof UploadField) entry.field.forget();
        return this.#send();
      });
      this.#store.welcome(job);
      announce(`Job ${job.id} is submitted.`);
      byId("job-figures").scrollIntoView({ block: "nearest" });
    } catch (caught) {
      this.#blame(api.asApiError(caught));
    } finally {
      this.#setBusy(false);
    }
  }

  /** A disabled button would drop the focus. @param {boolean} busy */
  #setBusy(busy) {
    this.#busy = busy;
    setAttribute(byId("submit"), "aria-disabled", busy ? "true" : undefined);
    setText(byId("submit"), busy ? "Sending…" : "Train");
  }

  /** @returns {Promise<Job>} */
  async #send() {
    const parameters = await this.#read(), body = JSON.stringify(parameters);
    if (body !== this.#unanswered.body) this.#unanswered = { body, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const job = await api.submit(parameters, this.#unanswered.key);
    this.#unanswered.body = "";
    return job;
  }

  async #read() {
    // The server would take no data to mean the letters.
    const data = this.#shownField("data");
    if (data && !data.value) throw new api.ApiError(0, data instanceof UploadField ? "choose a file to train on" : "name a file or a folder to train on", "data");

    /** @type {Record<string, string>} */
    const parameters = {};
    for (const { parameter, field } of this.#entries) {
      if (!field.shown || !field.value) continue;
      if (field instanceof ColumnField && field.fault) throw field.fault;
      parameters[parameter.name] = field instanceof UploadField ? await uploadedData(field, parameter.name) : field.value;
    }
    return parameters;
  }

  /** @param {api.ApiError} failure */
  #blame(failure) {
    const field = this.#shownField(failure.parameter), settings = byId("settings", HTMLDetailsElement);
    if (!field) return showProblem(byId("train-error"), failure);
    field.blame(failure);
    if (settings.contains(field.element)) settings.open = true;
    // Moving the focus reads the problem out. Where it is there already, nothing would.
    if (document.activeElement === field.control) announce(failure.message);
    field.control.focus();
  }
}

/** @param {UploadField} field @param {string} parameter its name */
async function uploadedData(field, parameter) {
  const outcome = (await field.uploaded()) ?? new api.ApiError(0, "choose a file");
  if (outcome instanceof api.ApiError) throw Object.assign(outcome, { parameter });
  return outcome.data;
}

/** @param {Entry} entry */
function summarise({ parameter, field }) {
  return ["path", "boolean"].includes(parameter.type) ? spaced(parameter.name) : `${spaced(parameter.name)} ${field.value}`;
}
