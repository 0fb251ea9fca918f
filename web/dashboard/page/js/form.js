// The form that submits a job. Its fields come from the server's schema, and it shows
// and sends only those that apply to the chosen data and model.

import * as api from "./api.js";
import { ColumnField } from "./column.js";
import { announce, byId, setAttribute, setText, show } from "./dom.js";
import { fieldFor, LABEL, placeholder } from "./fields.js";
import { spaced } from "./format.js";
import { ColumnList } from "./inspection.js";
import { showProblem } from "./problem.js";
import { ColumnRules } from "./rules.js";
import { SiteChoice } from "./sitechoice.js";
import { UploadField } from "./upload.js";
/** @import { Field } from "./fields.js" */
/** @import { Store } from "./store.js" */
/** @import { Job, Parameter } from "./types.js" */

/** @typedef {{parameter: Parameter, field: Field}} Entry */

/** The parameters that decide which names a table's columns have. */
const READING = ["sheet", "encoding"];
/** Those that decide what training makes of the columns. */
const INSPECTING = [...READING, "model", "label", "task", "ignore", "type", "missing", "sites"];
/** Those of a table that do not apply to one at sites. */
const NOT_ON_SITES = ["sheet", "more_data", "shards"];

export class TrainForm {
  #store;
  #form = byId("train", HTMLFormElement);
  /** A parameter may have two fields, of which one at most is shown. @type {Entry[]} */
  #entries = [];
  /** @type {{table: UploadField, column: ColumnField, rules: ColumnRules, list: ColumnList} | undefined} */
  #uploads;
  /** @type {SiteChoice | undefined} */
  #sites;
  /** The model of a job that names none, by its kind of data. @type {Record<string, string>} */
  #defaultModels = {};
  /** The model that the form starts on, by the kind of data. @type {Record<string, string>} */
  #suggestedModels = {};
  /** Once the user has chosen a model, a change of source leaves it alone. */
  #modelChosen = false;
  /** The upload's header, as the form's settings read it. @type {string[] | undefined} */
  #columns;
  /** Settles when #columns is up to date. */
  #readingColumns = Promise.resolve();
  #busy = false;
  /** A request that got no answer. Sent again under its key, it cannot make a second job. */
  #unanswered = { body: "", key: "" };

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    store.on(["sites"], () => this.#offerSites());
    this.#form.addEventListener("input", ({ target }) => {
      this.#adapt();
      // Text counts once it is complete.
      if (!(target instanceof HTMLInputElement && target.type === "text")) this.#inspect();
    });
    this.#form.addEventListener("change", () => this.#inspect());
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
      this.#inspect();
      this.#submit();
    });
  }

  /** Builds the fields once, so that a reconnection loses nothing typed. */
  async load() {
    if (this.#entries.length > 0) return;
    const { parameters, default_models, suggested_models } = await api.schema();
    this.#suggestedModels = suggested_models;
    this.#defaultModels = default_models;
    const limit = () => this.#store.server?.max_upload_bytes ?? Infinity;
    const column = new ColumnField("field-column", LABEL, "file");
    const table = new UploadField("file-data", "Table", "One example a row, as CSV (gzip is fine), Parquet or xlsx", limit, () => this.#readColumns());
    const validation = new UploadField("file-validate", "Validate", "A file of validation rows, in place of a holdout", limit, () => this.#adapt());
    validation.makeOptional();
    /** For an upload, these stand in for the plain fields. @type {Record<string, Field>} */
    const forUploads = { data: table, validate: validation, label: column };

    // Paths take a whole row, so they go last and leave no hole among the pairs.
    const last = (/** @type {Parameter} */ { name, type }) => Number(type === "path" && name !== "data");
    for (const parameter of parameters.toSorted((a, b) => last(a) - last(b))) {
      const fields = [fieldFor(parameter), forUploads[parameter.name]].filter(Boolean);
      const place = ["data", "sheet", "sites", "label"].includes(parameter.name) ? "main-fields" : "more-fields";
      byId(place).append(...fields.map((field) => field.element));
      if (READING.includes(parameter.name)) fields[0].control.addEventListener("change", () => this.#readColumns());
      this.#entries.push(...fields.map((field) => ({ parameter, field })));
    }
    const rules = new ColumnRules(byId("field-ignore", HTMLInputElement), byId("field-type", HTMLInputElement));
    this.#uploads = { table, column, rules, list: new ColumnList(rules) };
    // The sheet decides which columns there are, so it is asked for first.
    byId("field-label").parentElement?.before(byId("field-sheet").parentElement ?? "");
    this.#addSiteFields();
    byId("field-model").addEventListener("input", () => (this.#modelChosen = true));
    setText(byId("field-data-hint"), "A folder of shards or a table file, on the coordinator's machine");
    this.#offerSites();
    this.#adapt();
  }

  /** Each stands in for the plain field of its parameter. */
  #addSiteFields() {
    const [data, chosen, label] = ["data", "sites", "label"].map((name) => this.#entries.filter(({ parameter }) => parameter.name === name)[0]);
    const { table, column } = (this.#sites = new SiteChoice(chosen.field));
    data.field.element.after(table.element, chosen.field.element, column.element);
    this.#entries.push({ parameter: data.parameter, field: table }, { parameter: label.parameter, field: column });
  }

  #offerSites() {
    const { sites } = this.#store, chosen = this.#sources.value === "sites";
    show(byId("source-sites"), sites.length > 0 || chosen);
    this.#sites?.offer(sites);
    if (chosen) this.#inspect();
  }

  get #sources() {
    return /** @type {RadioNodeList} */ (this.#form.elements.namedItem("source"));
  }

  /** @param {string | undefined} name */
  #shownField(name) {
    return this.#entries.find(({ parameter, field }) => parameter.name === name && field.shown)?.field;
  }

  #readColumns() {
    this.#readingColumns = this.#readingColumns.then(async () => {
      const upload = this.#uploads?.table.upload;
      const given = this.#entries.filter(({ parameter, field }) => READING.includes(parameter.name) && field.value);
      const settings = Object.fromEntries(given.map(({ parameter, field }) => [parameter.name, field.value]));
      for (const { field } of given) field.blame();
      try {
        this.#columns = (upload && given.length > 0 ? await api.columns({ data: upload.data, ...settings }) : upload)?.columns;
      } catch (caught) {
        // The columns on offer stay, and with them the user's choice.
        const failure = api.asApiError(caught);
        (given.find(({ parameter }) => parameter.name === failure.parameter) ?? given[0]).field.blame(failure);
      }
      if (this.#columns) {
        this.#uploads?.column.offer(this.#columns);
        this.#uploads?.rules.narrowTo(this.#columns);
      }
      this.#adapt();
    });
    this.#inspect();
  }

  async #inspect() {
    await this.#readingColumns;
    const upload = this.#sources.value === "upload" ? this.#uploads?.table.upload : undefined;
    const sites = this.#sources.value === "sites" ? this.#sites : undefined;
    // An upload and a table at sites share the settings for single columns.
    const columns = upload ? this.#columns : sites?.columns;
    if (columns?.length) this.#uploads?.rules.narrowTo(columns);
    this.#adapt();
    const given = this.#entries.filter(({ parameter, field }) => INSPECTING.includes(parameter.name) && field.shown && field.value);
    // Where not even the header could be read, the field at fault says so already.
    const refused = given.some(({ parameter, field }) => READING.includes(parameter.name) && field.problem.textContent);
    const usable = given.filter(({ field }) => !(field instanceof ColumnField && field.fault));
    const settings = Object.fromEntries(usable.map(({ parameter, field }) => [parameter.name, field.value]));
    const data = sites && settings.sites ? sites.table.value : upload?.data;
    const found = await this.#uploads?.list.update(data && !refused ? { data, ...settings } : undefined, upload?.name ?? data, sites?.attendance);
    if (sites && found && sites.table.value === data) sites.columns = found;
  }

  #adapt() {
    const source = this.#sources.value;
    // A path may be a table or a folder, so it settles nothing.
    const kind = { upload: "table", sites: "sites", letters: "folder" }[source] ?? "", models = this.#shownField("model")?.control;
    if (models instanceof HTMLSelectElement) {
      setText(models.options[0], this.#defaultModels[kind] ? `default (${this.#defaultModels[kind]})` : "default");
      if (!this.#modelChosen) models.value = this.#suggestedModels[kind === "sites" ? "table" : kind] ?? "";
    }
    const model = models?.value || this.#defaultModels[kind];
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
    if (parameter.data === "sites" || field === this.#sites?.table || field === this.#sites?.column) return source === "sites";
    if (source === "sites") return parameter.data !== "folder" && !(field instanceof UploadField) && !["data", "label", ...NOT_ON_SITES].includes(parameter.name);
    if (parameter.name === "sheet") return source !== "letters" && (field.value !== "" || /\.xls[xm]$/i.test(this.#shownField("data")?.value ?? ""));
    if (source !== "upload") {
      if (field instanceof UploadField || choosesColumn) return false;
      return source === "path" || (!parameter.data && parameter.type !== "path");
    }
    if (parameter.name === "label") return Boolean(this.#uploads?.table.upload) && choosesColumn === Boolean(this.#columns);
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
    if (this.#shownField("sites")?.value === "") throw new api.ApiError(0, "choose the sites that take part, or say how many", "sites");

    /** @type {Record<string, string>} */
    const parameters = {};
    for (const { parameter, field } of this.#entries) {
      await this.#readingColumns;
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
