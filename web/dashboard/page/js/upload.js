import * as api from "./api.js";
import { announce, element, setText, show } from "./dom.js";
import { Field } from "./fields.js";
import { bytes, plural } from "./format.js";
/** @import { Upload } from "./types.js" */

/** An UploadField sends its file as soon as it is chosen, so that its columns can be offered. */
export class UploadField extends Field {
  /** The file that has arrived. @type {Upload | undefined} */
  upload;

  /** @type {{file: File | undefined, version: Promise<string>, outcome: Promise<Upload | api.ApiError | undefined>} | undefined} */
  #sent;
  #sending = new AbortController();
  #input;
  #idleHint;
  #limit;
  #onChange;

  /**
   * @param {string} id
   * @param {string} label
   * @param {string} hint
   * @param {() => number} limit the most bytes that the server takes
   * @param {() => void} onChange is called when an upload has ended, well or not
   */
  constructor(id, label, hint, limit, onChange) {
    const input = element("input", { type: "file" });
    super(id, label, hint, input);
    this.element.dataset.type = "file";
    this.#input = input;
    this.#idleHint = hint;
    this.#limit = limit;
    this.#onChange = onChange;
    input.addEventListener("change", () => this.#start());
    // Chromium calls it a cancel when the same path is chosen again, but does give a new File.
    input.addEventListener("cancel", () => this.#file !== this.#sent?.file && this.#start());
  }

  get #file() {
    return this.#input.files?.[0];
  }

  /**
   * Waits for the upload. It sends the file again if the last try failed, or if the file was saved since.
   * @returns {Promise<Upload | api.ApiError | undefined>} undefined if there is no file
   */
  async uploaded() {
    const before = this.#sent, outcome = await before?.outcome;
    const stale = !outcome || outcome instanceof api.ApiError || before?.file !== this.#file || (await before?.version) !== (await versionOf(asOnDisk(this.#input)));
    if (stale && before === this.#sent) this.#start();
    // Another file may be chosen meanwhile.
    for (;;) {
      const sent = this.#sent, latest = await sent?.outcome;
      if (sent === this.#sent) return latest;
    }
  }

  /** Adds a button that takes the file away again, which not every browser's picker can. */
  makeOptional() {
    const remove = element("button", { type: "button", class: "link", hidden: "" }, "Remove the file");
    this.element.append(remove);
    this.#input.addEventListener("change", () => show(remove, this.value !== "", this.#input));
    remove.addEventListener("click", () => {
      this.#input.value = "";
      this.#input.dispatchEvent(new Event("change"));
    });
  }

  /** Makes the next job send the file again. */
  forget() {
    this.#sent = undefined;
  }

  #start() {
    this.#sending.abort();
    this.#sending = new AbortController();
    const fresh = asOnDisk(this.#input);
    this.#sent = { file: this.#file, version: versionOf(fresh), outcome: this.#send(fresh, this.#sending.signal) };
  }

  /** @param {File | undefined} file @param {AbortSignal} signal */
  async #send(file, signal) {
    this.blame();
    const outcome = file && await this.#transfer(file, signal).catch(api.asApiError);
    if (signal.aborted) return undefined;
    if (outcome instanceof api.ApiError) {
      this.blame(outcome);
      announce(this.problem.textContent);
    }
    const upload = (this.upload = outcome instanceof api.ApiError ? undefined : outcome);
    const header = upload?.columns?.length ? plural(upload.columns.length, "column") : "no header";
    setText(this.hint, upload ? `Uploaded: ${bytes(upload.bytes)}, ${header}` : this.#idleHint);
    this.#onChange();
    return outcome;
  }

  /** @param {File} file @param {AbortSignal} signal */
  async #transfer(file, signal) {
    if (file.size > this.#limit()) {
      throw new api.ApiError(413, `the file has ${bytes(file.size)} and the coordinator takes ${bytes(this.#limit())}; compress it with gzip, or name a server path`);
    }
    try {
      return await api.upload(file, (sent, total) => setText(this.hint, `Uploading: ${Math.floor(100 * sent / total)}% of ${bytes(total)}`), signal);
    } catch (caught) {
      throw await whyUnsent(caught, file);
    }
  }
}

/**
 * The chosen file as it is on disk now. Chromium fixes a File's size and time when they are first
 * read, and will not send it once they are untrue. A copy of the input has a File that is still unread.
 * @param {HTMLInputElement} input
 */
export const asOnDisk = (input) => /** @type {HTMLInputElement} */ (input.cloneNode()).files?.[0] ?? input.files?.[0];

/** A file that cannot be read looks like a server that does not answer. @param {unknown} caught @param {File} file */
export async function whyUnsent(caught, file) {
  if (!(caught instanceof api.NoAnswer && await hasChanged(file))) return caught;
  await api.server(); // If this fails too, the file is not to blame.
  return new api.ApiError(0, "the file has changed or moved since it was chosen, and could not be sent; choose it again");
}

/** @param {File | undefined} file */
const versionOf = async (file) => [file?.size, file?.lastModified, await hasChanged(file)].join();

/** A browser refuses to read a file that was saved, moved or deleted after it was chosen. @param {File | undefined} file */
async function hasChanged(file) {
  // An empty slice would be read without a look at the disk.
  const start = file?.size ? file.slice(0, 1) : file;
  return (await start?.arrayBuffer().then(() => false, () => true)) ?? false;
}
