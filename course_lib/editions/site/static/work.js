// The learner's work in localStorage: JSON lines in the format of practice/storage/answers.py.
// Each record id has its own key, so that two tabs never overwrite each other's records.

const KEY_PREFIX = "sgd-stability work ";
const SAVE_ERROR_MESSAGE = "This browser is not saving your work. Download it before you leave.";
const unsavedLines = new Map(); // by storage key: the lines that are only in memory
let isSavingEnabled = true;
let hasRequestedPersistence = false;

export const isCodeId = (id) => id.startsWith("code:");

/** Neither read nor write storage. A deck uses this, which hides the presenter's own answers. */
export function disableSaving() {
  isSavingEnabled = false;
}

/** Return the record in `line`, or null if it is malformed or of another format version. */
export function parseRecord(line) {
  try {
    const record = JSON.parse(line);
    const hasAllFields = typeof record.id === "string" && Number.isFinite(record.time) && "answer" in record;
    return hasAllFields && record.version === 1 && record.time >= 0 && record.time < 1e12 ? record : null;
  } catch {
    return null;
  }
}

/** Return `[key, line]` for every record, stored or unsaved. */
function listEntries() {
  let storedEntries = [];
  try {
    if (isSavingEnabled) storedEntries = Object.entries(localStorage).filter(([key]) => key.startsWith(KEY_PREFIX));
  } catch {} // storage is blocked; `storeLines` warns the learner
  return [...new Map([...storedEntries, ...unsavedLines])];
}

/** Return every line except those of code cells, which Python receives only in a run request. */
export function listAnswerLines() {
  return listEntries().flatMap(([key, line]) => (isCodeId(key.slice(KEY_PREFIX.length)) ? [] : [line]));
}

/** Return the lines that `parseRecord` rejects. A later release may be able to read them. */
export function listUnreadableLines() {
  return listEntries().flatMap(([, line]) => (parseRecord(line) ? [] : [line]));
}

/** Return a Map from each id to its latest record. An `answer` of null means that it was deleted. */
export function getLatestRecords(records = listEntries().map(([, line]) => parseRecord(line))) {
  const sortedRecords = records.filter(Boolean).sort((a, b) => a.time - b.time);
  return new Map(sortedRecords.map((record) => [record.id, record]));
}

/** Store `lines`, replacing every earlier line with the same id. The time is linear in their number. */
export function storeLines(lines) {
  if (!lines.length) return;
  const records = lines.map((line) => JSON.parse(line));
  const ids = new Set(records.map(({ id }) => id));
  const hasAnswer = records.some(({ answer }) => answer !== null);
  records.forEach(({ id }, index) => unsavedLines.set(KEY_PREFIX + id, lines[index]));
  if (!isSavingEnabled) return;
  try {
    for (const [key, unsavedLine] of [...unsavedLines].reverse()) {
      localStorage.setItem(key, unsavedLine);
      unsavedLines.delete(key);
    }
    // Earlier releases stored a loaded line under its id and its time.
    for (const key of Object.keys(localStorage).filter((key) => key.includes(" ", KEY_PREFIX.length))) {
      const id = parseRecord(localStorage.getItem(key))?.id;
      if (ids.has(id) && key.startsWith(`${KEY_PREFIX}${id} `)) localStorage.removeItem(key);
    }
  } catch {} // storage is blocked or full, so the lines stay in `unsavedLines`
  updateSaveErrorBanner();
  if (hasAnswer && !hasRequestedPersistence) navigator.storage?.persist?.().catch(() => {});
  hasRequestedPersistence ||= hasAnswer;
}

/** Store `records`. Each timestamp exceeds that of the record it replaces, even if the clock went back. */
export function writeRecords(records) {
  const latestRecords = getLatestRecords();
  const serializeRecord = (record) => {
    const time = Math.max(record.time ?? Date.now() / 1000, (latestRecords.get(record.id)?.time ?? 0) + 0.001);
    return JSON.stringify({ version: 1, ...record, time });
  };
  storeLines(records.map(serializeRecord));
}

export function writeRecord(id, answer, extraFields = {}) {
  writeRecords([{ id, answer, ...extraFields }]);
}

/** Store a version of a cell's code that is not the current one, under the id `ID@DIGEST`. */
export function archiveVersion({ id, answer, time, base }) {
  writeRecord(`${id}@${computeDigest(answer)}`, answer, { time, base });
}

export function listArchivedVersions(id) {
  return [...getLatestRecords().values()].filter((record) => record.id.startsWith(`${id}@`) && typeof record.answer === "string");
}

/** Return the FNV-1a hash of `text`. It only has to distinguish the versions of one cell. */
export function computeDigest(text) {
  const hash = [...text].reduce((state, character) => Math.imul(state ^ character.codePointAt(0), 16777619), 2166136261);
  return (hash >>> 0).toString(16);
}

/** Return a message if some work could not be stored, and otherwise "". */
export const getSaveError = () => (isSavingEnabled && unsavedLines.size ? SAVE_ERROR_MESSAGE : "");

/** The save error has its own element, so that no status message can overwrite it. */
function updateSaveErrorBanner() {
  const banner = document.getElementById("not-saving");
  if (!banner || banner.hidden === !getSaveError()) return;
  banner.hidden = !getSaveError();
  banner.firstChild.textContent = SAVE_ERROR_MESSAGE;
}

/** Call `listener` whenever another tab changes the work or clears the storage. */
export function addStorageListener(listener) {
  addEventListener("storage", ({ key }) => {
    if (key === null || key.startsWith(KEY_PREFIX)) listener();
  });
}

addEventListener("beforeunload", (event) => {
  if (getSaveError()) event.preventDefault();
});
