// The page's client for the web worker that runs Python.

import * as work from "./work.js";

export class PythonWorker {
  /** `onProgress` gets the fraction downloaded. `onFatalError` gets a message if Python can no longer reply. */
  constructor(boot, { onProgress, onFatalError }) {
    this.onFatalError = onFatalError;
    // A script in the page's head has already started the first worker.
    this.worker = window.sgdWorker ?? new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    window.sgdWorker = null;
    this.ready = new Promise((resolve, reject) => {
      this.worker.onerror = () => reject(new Error("Python could not start. Reload to try again"));
      this.worker.onmessage = ({ data }) => {
        if (data.reply) this.handleReply(JSON.parse(data.reply));
        else if (data.progress) onProgress(data.progress);
        else if (data.failed) reject(new Error(data.failed));
        else if (data.crashed) onFatalError("Python crashed.");
        else if (data.ready) resolve();
      };
    });
    this.lastReply = new Promise((resolve) => this.ready.then(resolve, () => {})); // pending forever if startup fails
    this.worker.postMessage(boot);
  }

  /** Resolve to the reply. Requests are serialized, so one that `needsAnswers` gets what earlier ones saved. */
  sendRequest(request, needsAnswers = true) {
    const postRequest = () => {
      const answers = needsAnswers ? { answers: work.listAnswerLines(), save_error: work.getSaveError() } : {};
      this.lastRequest = request;
      this.worker.postMessage(JSON.stringify({ ...request, ...answers }));
      return new Promise((resolve) => (this.resolveRequest = resolve));
    };
    this.lastReply = this.lastReply.then(postRequest);
    return this.lastReply;
  }

  handleReply(reply) {
    work.storeLines(reply.saved);
    if (reply.exhausted) this.onFatalError("Python ran out of memory.");
    else this.resolveRequest(reply);
  }

  terminate() {
    this.worker.onmessage = null;
    this.worker.terminate();
  }
}
