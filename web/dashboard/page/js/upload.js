import * as api from "./api.js";
import { announce, element, setText, show } from "./dom.js";
import { Field } from "./fields.js";
import { bytes, plural } from "./format.js";
/** @import { Upload } from "./types.js" */

/** An UploadField sends its file as soon as it is chosen, so that its columns can be offered. */
export class UploadField extends Field {
  /** The header of the file that has arrived. @type {string[]} */
  columns = [];

  /** @type {Promise<Upload | undefined> | undefined} */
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
   * @param {() => void} onChange is called when the columns have changed
   */
  constructor(id, label, hint, limit, onChange) {
    const input = element("input", { type: "file" });
    super(id, label, hint, input);
    this.element.dataset.type = "file";
    this.#input = input;
    this.#idleHint = hint;
    this.#limit = limit;
    this.#onChange = onChange;
    input.addEventListener("change", () => {
      this.#sent = this.#send();
    });
  }

  /**
   * Waits for the upload, and tries again if the last one failed.
   * @returns {Promise<Upload | undefined>} undefined if there is no file, or if the field shows a problem
   */
  async uploaded() {
    const sent = this.#sent, upload = await sent;
    if (sent !== this.#sent) return this.uploaded(); // Another file was chosen meanwhile.
    return upload ?? (this.#sent = this.#send());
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

  async #send() {
    this.#sending.abort();
    const { signal } = (this.#sending = new AbortController());
    const file = this.#input.files?.[0];
    this.blame("");
    let upload;
    try {
      if (file && file.size > this.#limit()) {
        throw new api.ApiError(413, `the file has ${bytes(file.size)} and the coordinator takes ${bytes(this.#limit())}; compress it with gzip, or name a server path`);
      }
      upload = file && await api.upload(file, (share) => setText(this.hint, `Uploading: ${Math.floor(100 * share)}% of ${bytes(file.size)}`), signal);
    } catch (caught) {
      if (signal.aborted) return undefined;
      this.blame(api.asApiError(caught).message);
      announce(this.problem.textContent);
    }
    this.columns = upload?.columns ?? [];
    const header = this.columns.length > 0 ? plural(this.columns.length, "column") : "no header";
    setText(this.hint, upload ? `Uploaded: ${bytes(upload.bytes)}, ${header}` : this.#idleHint);
    this.#onChange();
    return upload;
  }
}
