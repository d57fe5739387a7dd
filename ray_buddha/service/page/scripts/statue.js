// The photos of one statue, and what the server has said of them.

import { predict } from "./api.js";
import { currentModel } from "./model.js";

export class Statue {
  face = "";
  /** "answer" or "evidence" while one is awaited. */
  awaited = "answer";
  answer = null;
  /** Where the faces are. It outlasts the answer, so that one can be chosen after a failure. */
  layout = null;
  cautions = [];
  error = null;
  #original;
  #converted = null;
  #questions = 0;
  #changed;

  constructor(files, changed) {
    this.files = files;
    this.name = files.map((file) => file.name).join("; ");
    this.#original = URL.createObjectURL(files[0]);
    this.#changed = changed;
  }

  /** The first photo as the browser can draw it, or null. */
  get picture() {
    return this.#original ?? this.#converted;
  }

  /** Browsers draw no TIFF or PDF, and few draw HEIC. The evidence brings a JPEG. */
  cannotBeDrawn() {
    if (!this.#original) return;
    this.release();
    this.#changed(this);
  }

  release() {
    URL.revokeObjectURL(this.#original);
    this.#original = null;
  }

  /** Resolves when the server has replied. The reply to an earlier question is dropped. */
  async ask({ face = this.face, evidence = false } = {}) {
    const question = ++this.#questions;
    if (face !== this.face) this.answer = null;
    Object.assign(this, { face, error: null, awaited: this.answer ? "evidence" : "answer" });
    this.#changed(this);
    const outcome = await this.#request(face, evidence).catch(({ message }) => ({ error: message }));
    if (question !== this.#questions) return;
    Object.assign(this, outcome, { awaited: null });
    this.#converted = this.answer?.evidence?.photo ?? this.#converted;
    this.#changed(this);
  }

  async #request(face, evidence) {
    const { max_bytes, max_photos } = await currentModel();
    if (this.files.length > max_photos) {
      throw new Error(`One statue can have ${max_photos} photos at most.`);
    }
    if (this.files.reduce((sum, file) => sum + file.size, 0) > max_bytes) {
      throw new Error(`This is over the limit of ${max_bytes / 1e6} MB. Choose a smaller copy.`);
    }
    const answer = await predict(this.files, { face, evidence });
    const { cautions, finds_faces } = await currentModel(answer.model);
    const { faces, width, height } = answer;
    return { answer, cautions, layout: finds_faces ? { faces, width, height } : null };
  }
}
