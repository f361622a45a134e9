// Sending the work to the server as it is typed, and keeping it in this tab until that succeeds.
"use strict";

const PAUSE = 500;
const RETRY = 3000;
const PATIENCE = 60000;
const BACKUP = `dpsurvey-builder-${start.survey}`;
const TROUBLES = {
  offline: "The server cannot be reached. Your work is kept in this tab, and will be saved when it is back.",
  signedOut: "You are signed out. Your work is kept in this tab, and will be saved when you have signed in.",
};

let token = start.token;
let base = structuredClone(work); // The work as it was when the draft had `version`.
let version = state.version;
let unanswered = null; // A request is sent again until it is answered, since it may have arrived.
let trouble = null; // A name in TROUBLES, or the server's reason for refusing.
let sending = null;
let timer = null;

const isUnsaved = () => unanswered !== null || !isSame(work, base);

function backUp() {
  try {
    if (isUnsaved()) sessionStorage.setItem(BACKUP, JSON.stringify({ work, base, version, unanswered }));
    else sessionStorage.removeItem(BACKUP);
  } catch {
    // The storage is full or forbidden. The page still asks before it is left.
  }
}

function restoreBackup() {
  try {
    ({ work, base, version, unanswered } = JSON.parse(sessionStorage.getItem(BACKUP)));
    return true;
  } catch {
    return false;
  }
}

function saveSoon(delay = PAUSE) {
  clearTimeout(timer);
  timer = setTimeout(save, delay);
}

function ask(address, options = {}) {
  return fetch(address, { redirect: "manual", signal: AbortSignal.timeout(PATIENCE), ...options });
}

const isJson = (response) => response.headers.get("Content-Type") === "application/json";

// Return the server's reply, or {trouble}. A token lasts for one sign-in, so a new one is tried.
async function post(body) {
  const send = () => ask(state.address, { method: "POST", body, headers: { "Content-Type": "application/json", "X-CSRFToken": token } });
  let response = await send();
  if (response.status === 400 && !isJson(response)) {
    response = await ask(`${state.address}?token`);
    if (isJson(response)) {
      ({ token } = await response.json());
      response = await send();
    }
  }
  if (isJson(response)) return response.json();
  if (response.type === "opaqueredirect") return { trouble: "signedOut" };
  if (response.status === 403) return { refusal: "Your account may no longer change surveys." };
  if (response.status === 413) return { refusal: "The survey is too large. Undo your last change." };
  if (response.status === 500) return { refusal: "The server failed to save this. Undo your last change, or try again." };
  return { trouble: "offline" };
}

// Take over the fields that the server has changed, unless they have been edited again since.
function adopt(reply, sent) {
  const changes = Object.entries(reply.changes);
  base = sent;
  // Entries and what refers to them change together. The next save joins them with the newer edits.
  if (reply.changedElsewhere && !isSame(work, sent)) return [];
  version = reply.version;
  for (const [field, value] of changes) {
    if (isSame(work[field], base[field])) work[field] = structuredClone(value);
    if (reply.changedElsewhere) adoptInHistory(field, value);
    base[field] = value;
  }
  return changes.map(([field]) => field);
}

async function exchange(prefer) {
  unanswered ??= JSON.stringify({ survey: start.survey, version, base, work, prefer });
  backUp();
  const reply = await post(unanswered).catch(() => ({ trouble: "offline" }));
  trouble = reply.trouble ?? reply.refusal ?? null;
  if (reply.trouble) return saveSoon(RETRY);
  const sent = JSON.parse(unanswered).work;
  unanswered = null;
  if (reply.refusal) return;
  if (reply.clashes.length) return (state.clashes = reply.clashes);
  const before = state;
  state = reply;
  showSaved(before, adopt(reply, sent));
  if (isUnsaved()) saveSoon();
}

// `prefer` settles clashes with a change made elsewhere: "mine" or "theirs".
async function save(prefer = null) {
  while (sending) await sending;
  clearTimeout(timer);
  sending = exchange(prefer).finally(() => {
    sending = null;
    backUp();
    drawStatus();
  });
  return sending;
}

// A link is followed only when the work is saved, so that the next page has it.
async function leaveBy(event) {
  const link = event.target.closest("a[href]:not([target])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || !isUnsaved() || trouble) return;
  event.preventDefault();
  await save();
  if (isUnsaved() && !trouble) await save();
  location.assign(link.href);
}

function watchLeaving() {
  addEventListener("click", leaveBy);
  addEventListener("pagehide", backUp);
  addEventListener("beforeunload", (event) => {
    backUp();
    if (isUnsaved()) event.preventDefault();
  });
  // A save also fetches what has been changed elsewhere while this tab was out of sight.
  document.addEventListener("visibilitychange", () => (!document.hidden || isUnsaved()) && save());
  addEventListener("online", () => save());
}
