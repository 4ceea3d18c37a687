// An editable code cell: a transparent textarea over a syntax-highlighted copy of its text.

import { createButton, createElement } from "./elements.js";
import { loadHighlighter, renderSource } from "./highlighter.js";
import * as work from "./work.js";

const INDENT = "    ";
const INTEGER_SIZE_NOTICE =
  "If you need integers beyond 2,147,483,647, use floats or dtype=np.int64: on this site, NumPy's have 32 bits.";
// An integer of five or more digits, or a power of at least the fifth, as in 10**6.
const LARGE_INTEGER_PATTERN = /(?<![\w.])(\d[\d_]{4,}|\d+ *\*\* *([5-9]|\d\d+))(?![\w.])/g;
const REPUBLISHED_NOTICE = "This cell has been changed on the site since you edited it. It now reads:";
const UNKNOWN_BASE_NOTICE = "You edited this cell on an earlier version of the site. As published, it now reads:";

export class Editor {
  /** `recordId` identifies the cell's saved code, and `runCell` is called on Shift+Enter. */
  constructor(cell, recordId, publishedSource, runCell) {
    const pre = cell.querySelector(".code > pre");
    const restoreButton = cell.querySelector(".restore");
    const textarea = createElement("textarea", { spellcheck: false, wrap: "off" });
    const integerNotice = createElement("p", { className: "tools" }, INTEGER_SIZE_NOTICE);
    const versionList = createElement("div", { className: "tools versions" });
    Object.assign(this, { cell, recordId, publishedSource, pre, restoreButton, textarea, integerNotice, versionList });
    this.highlightedHtml = pre.innerHTML;
    textarea.ariaLabel = "Python code. Shift+Enter runs it. Escape, then Tab, leaves it.";
    textarea.setAttribute("autocapitalize", "off");
    textarea.setAttribute("autocorrect", "off");
    pre.ariaHidden = true;
    pre.after(textarea);
    restoreButton.parentElement.after(integerNotice); // not under the output, where it would look like a verdict
    cell.querySelector(".output").after(versionList);
    textarea.onfocus = loadHighlighter;
    textarea.oninput = () => this.saveSource();
    textarea.onkeydown = (event) => {
      if (!event.isComposing) this.handleKeyDown(event, runCell);
    };
    restoreButton.onclick = () => {
      if (confirm("Replace your code in this cell by the original?")) this.replaceSource({ answer: publishedSource });
    };
    this.loadSource();
  }

  get isEdited() {
    return this.textarea.value !== this.publishedSource;
  }

  /** Whether the learner has added an integer whose sums or products may overflow 32 bits. */
  get hasNewLargeInteger() {
    return (this.textarea.value.match(LARGE_INTEGER_PATTERN) ?? []).some((literal) => !this.publishedSource.includes(literal));
  }

  /** Show the saved code. A record's `base` is the digest of the published code that was edited. */
  loadSource() {
    const record = work.getLatestRecords().get(this.recordId);
    const source = typeof record?.answer === "string" ? record.answer : this.publishedSource;
    if (this.textarea.value !== source) this.textarea.value = source;
    this.baseDigest = this.isEdited ? record?.base : work.computeDigest(this.publishedSource);
    this.updateDisplay();
    this.renderVersionList();
  }

  saveSource() {
    work.writeRecord(this.recordId, this.isEdited ? this.textarea.value : null, { base: this.baseDigest });
    if (this.isEdited) this.updateDisplay();
    else this.loadSource();
  }

  replaceSource({ answer, base }) {
    work.writeRecord(this.recordId, answer === this.publishedSource ? null : answer, { base });
    this.loadSource();
  }

  /** Put the code of the record `version` in the cell, and archive the learner's current code. */
  switchToVersion(version) {
    if (this.isEdited) work.archiveVersion({ id: this.recordId, answer: this.textarea.value, base: this.baseDigest });
    this.replaceSource(version);
  }

  /** List the archived versions, after the published code if that has changed since the edit. */
  renderVersionList() {
    const createRow = (caption, source, ...buttons) =>
      createElement("div", {}, caption, createElement("pre", { translate: false, tabIndex: 0 }, source), ...buttons);
    const rows = work.listArchivedVersions(this.recordId).map((version) => {
      const date = new Date(1000 * version.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
      const deleteVersion = () => {
        work.writeRecord(version.id, null);
        this.loadSource();
      };
      const useButton = createButton("Use this code", () => {
        this.switchToVersion(version);
        deleteVersion();
      });
      const discardButton = createButton("Discard it", () => {
        if (confirm("Discard this version of your code?")) deleteVersion();
      });
      return createRow(`Other code of yours for this cell, from ${date}:`, version.answer, useButton, discardButton);
    });
    const publishedDigest = work.computeDigest(this.publishedSource);
    if (this.baseDigest !== publishedDigest) {
      const useButton = createButton("Use the published code", () => this.switchToVersion({ answer: this.publishedSource }));
      const keepButton = createButton("Keep mine", () => this.replaceSource({ answer: this.textarea.value, base: publishedDigest }));
      const caption = this.baseDigest ? REPUBLISHED_NOTICE : UNKNOWN_BASE_NOTICE;
      rows.unshift(createRow(caption, this.publishedSource, useButton, keepButton));
    }
    this.versionList.replaceChildren(...rows);
  }

  /** Copy the textarea's text to the `pre` under it, and dim the output if it is from other code. */
  updateDisplay() {
    if (this.isEdited) renderSource(this.pre, `${this.textarea.value}\n`);
    else this.pre.innerHTML = this.highlightedHtml;
    if (this.isEdited) this.highlighterReady ??= loadHighlighter().then(() => this.updateDisplay());
    this.restoreButton.hidden = !this.isEdited;
    this.integerNotice.hidden = !this.hasNewLargeInteger;
    this.cell.classList.toggle("outdated", this.textarea.value !== (this.lastRunSource ?? this.publishedSource));
  }

  handleKeyDown(event, runCell) {
    const { textarea, wasLastKeyEscape } = this;
    this.wasLastKeyEscape = event.key === "Escape";
    const linePrefix = textarea.value.slice(0, textarea.selectionStart).split("\n").at(-1);
    const hasSelection = textarea.selectionStart !== textarea.selectionEnd;
    // Tab indents only in a line's leading whitespace. Elsewhere it moves the focus.
    const canIndent = !hasSelection && textarea.selectionStart > 0 && !wasLastKeyEscape && !linePrefix.trim();
    const insertText = (text) => document.execCommand("insertText", false, text); // keeps the undo history
    if (event.key === "Enter" && (event.shiftKey || event.ctrlKey || event.metaKey)) runCell();
    else if (event.key === "Enter") insertText(`\n${linePrefix.match(/^ */)[0]}${linePrefix.trimEnd().endsWith(":") ? INDENT : ""}`);
    else if (event.key === "Tab" && !event.shiftKey && canIndent) insertText(INDENT);
    else return;
    event.preventDefault();
  }
}
