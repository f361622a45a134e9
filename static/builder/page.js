// Drawing the builder's page, its status and its messages, and starting it.
"use strict";

let justAdded = null; // What is missing from a new entry is not shown as a mistake yet.
let drawnFor = null;

const speak = (text) => (byId("spoken").textContent = text);

// Show a message until it is closed. One that is `undoable` goes with the next change.
function notify(text, { undoable = false } = {}) {
  const notice = byId("notice");
  const isShown = [...notice.querySelectorAll("p")].some((own) => own.textContent === text);
  if (isShown) return;
  const close = () => {
    if (message.contains(document.activeElement)) byId("editor-title").focus({ preventScroll: true });
    message.remove();
  };
  const takeBack = () => {
    undo();
    byId("editor-title").focus();
  };
  const message = element("div", { class: undoable ? "undoable" : "lasting" }, element("p", {}, text),
    undoable && button("Undo", takeBack, { id: "notice-undo", class: "small" }),
    button("×", close, { id: null, class: "icon", "aria-label": "Close the message" }));
  notice.querySelector(undoable ? ".undoable" : ".lasting")?.remove();
  notice.append(message);
}

const dismissUndo = () => byId("notice").querySelector(".undoable")?.remove();

const revealInOutline = () => document.querySelector(".entry[aria-current]")?.scrollIntoView({ block: "nearest" });

// On a narrow screen, one pane is shown at a time.
function show(view) {
  const isNew = byId("builder").dataset.view !== view;
  byId("builder").dataset.view = view;
  if (isNew && scrollY > byId("builder").offsetTop) scrollTo(0, byId("builder").offsetTop);
  if (view === "outline") revealInOutline();
  for (const own of byId("views").children) own.setAttribute("aria-pressed", own.dataset.view === view);
  drawPreview();
}

function select(key) {
  selected = key;
  justAdded = typingIn = null;
  const wasInOutline = byId("outline").contains(document.activeElement);
  draw();
  show("editor");
  if (!wasInOutline || !byId("outline").offsetParent) byId("editor-title").focus();
}

function reveal(field) {
  const control = byId(`field-${field}`) ?? byId("editor-title");
  const details = control.closest("details");
  if (details && !details.open) details.firstChild.click();
  control.focus();
}

function drawFaults() {
  const editor = byId("editor");
  const rows = partAt(selected)?.rows ?? [];
  const slots = new Map([...editor.querySelectorAll("[data-fault]")].map((slot) => [slot.dataset.fault, []]));
  for (const { entry, field, message } of state.faults) {
    const row = rows.findIndex((own) => own.key === entry) + 1;
    if (entry === selected) (slots.get(field) ?? slots.get("")).push(message);
    if (row) slots.get(["conditions", "protection"].includes(field) ? field : "rows").push(`Row ${row}: ${message}`);
  }
  for (const [field, messages] of slots) {
    const slot = byId(`fault-${field}`);
    slot.textContent = messages.slice(0, 3).join(" ");
    slot.hidden = !messages.length;
    const control = byId(`field-${field}`);
    if (control?.matches("input, textarea, select")) control.ariaInvalid = messages.length && selected !== justAdded ? "true" : null;
    const details = messages.length && slot.closest("details");
    if (details) details.open = true;
  }
  editor.classList.toggle("fresh", selected === justAdded);
}

function drawEditor() {
  const part = partAt(selected);
  if (drawnFor !== selected) openFolds.clear();
  const [title, tools, fields] = part ? partEditor(part) : [SETTINGS[selected], null, SETTING_EDITORS[selected]()];
  const heading = element("h2", { id: "editor-title", tabindex: -1 }, title);
  const scrolled = drawnFor === selected ? byId("sources")?.scrollTop : undefined;
  redraw(byId("editor"), element("header", {}, heading, tools), faultSlot(""), fields);
  // The sources of a combined answer are most often the questions just before it.
  byId("sources")?.scrollTo(0, scrolled ?? byId("sources").scrollHeight);
  if (drawnFor !== selected) byId("editor").scrollTop = 0;
  drawnFor = selected;
}

function troubleNote() {
  if (trouble) {
    const signIn = trouble === "signedOut" && element("a", { href: document.querySelector(".brand").href, target: "_blank" }, "Sign in, in a new tab");
    return [element("p", {}, TROUBLES[trouble] ?? `${trouble} What you typed is still on this page.`, " ", signIn)];
  }
  return state.clashes.length ? [
    element("p", {}, "This draft was also changed elsewhere, such as in another tab. Both changed the following. All other changes are kept, whichever you choose."),
    element("ul", {}, state.clashes.map((clash) => element("li", {}, clash))),
    buttonRow(button("Keep what is here", () => save("mine")), button("Take the other version", () => save("theirs"))),
  ] : [];
}

function drawStatus() {
  const count = state.faults.length;
  const saved = count ? `Kept, ${count} to fix` : "Saved";
  const text = trouble || state.clashes.length ? "Not saved" : isUnsaved() ? "Saving…" : saved;
  if (byId("status").textContent !== text) byId("status").textContent = text;
  byId("status").className = text === "Not saved" ? "bad" : text.startsWith("Kept") ? "warn" : "";
  byId("next-fault").hidden = !state.faults.some((fault) => fault.entry);
  byId("undo").ariaDisabled = !past.length;
  byId("redo").ariaDisabled = !future.length;
  const note = element("div", { class: "note bad" }, troubleNote());
  if (note.textContent !== byId("trouble").textContent) byId("trouble").replaceChildren(...(note.firstChild ? [note] : []));
}

// Draw all but the editor's controls, in which the organiser may be typing.
function drawAround() {
  const part = partAt(selected);
  drawOutline();
  drawFaults();
  drawStatus();
  if (byId("levels-summary")) byId("levels-summary").textContent = levelsSummary();
  const address = `${state.address}#${part ? encodeURIComponent(`${part.kind}.${part.id}`) : selected}`;
  if (address !== location.pathname + location.hash) history.replaceState(null, "", address);
}

function draw() {
  if (!partAt(selected) && !Object.hasOwn(SETTINGS, selected)) selected = "welcome";
  if (!work.languages.includes(translation)) translation = "";
  const choices = [["", "Nothing"], ...work.languages.map((tag) => [tag, languageName(tag)])];
  byId("translation").replaceChildren(...choices.map(([tag, name]) => new Option(name, tag, false, tag === translation)));
  byId("translating").hidden = !work.languages.length;
  drawEditor();
  drawAround();
  drawPreview();
}

// Show what a save has brought. `adopted` lists the fields that the server has changed.
function showSaved(before, adopted) {
  const folder = (address) => address.replace(/edit$/, "");
  for (const link of document.querySelectorAll(".tabs a")) link.pathname = link.pathname.replace(folder(before.address), folder(state.address));
  document.querySelector("h1 bdi").textContent = state.title;
  document.title = `Questions: ${state.title}`;
  const touchesPrivacy = adopted.some((field) => ["levels", "design", "sealed", "randomize_on"].includes(field));
  const elsewhere = `This draft was also changed elsewhere${touchesPrivacy ? ", also in its privacy settings" : ""}. This page now has those changes too.`;
  const notes = [...(state.changedElsewhere && adopted.length ? [elsewhere] : []), ...state.notes];
  if (notes.length) notify(notes.join(" "));
  if (adopted.length && (state.changedElsewhere || !partAt(selected))) draw();
  else drawAround();
  drawPreview();
}

function showNextFault() {
  const faults = state.faults.filter((fault) => fault.entry);
  const { entry, field } = faults[faults.findLastIndex((fault) => fault.entry === selected) + 1] ?? faults[0];
  const [language, name] = field.split(".");
  if (name && work.languages.includes(language)) translation = language;
  select(entry);
  revealInOutline();
  reveal(field);
}

// The address names an entry, or a field to which another page links.
function openAddress() {
  const wanted = new URLSearchParams(`at=${location.hash.slice(1)}`).get("at");
  const key = allParts().find((part) => `${part.kind}.${part.id}` === wanted)?.key ?? (Object.hasOwn(SETTINGS, wanted) && wanted);
  const hasField = (name) => element("div", {}, SETTING_EDITORS[name]()).querySelector(`#${CSS.escape(`field-${wanted}`)}`);
  const holder = !key && wanted && Object.keys(SETTINGS).find(hasField);
  selected = key || holder || "welcome";
  draw();
  show(selected === "welcome" && !holder ? "outline" : "editor");
  revealInOutline();
  if (holder) reveal(wanted);
}

byId("builder").hidden = false;
byId("undo").onclick = undo;
byId("redo").onclick = redo;
byId("next-fault").onclick = showNextFault;
byId("translation").onchange = ({ target }) => {
  translation = target.value;
  draw();
};
for (const own of byId("views").children) own.onclick = () => show(own.dataset.view);
addEventListener("resize", drawPreview);
addEventListener("hashchange", openAddress);
addEventListener("keydown", (event) => {
  // A text box has an undo of its own.
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || event.target.selectionStart != null) return;
  event.preventDefault();
  (event.shiftKey ? redo : undo)();
});
const hasBackup = restoreBackup();
drawAdding();
openAddress();
watchLeaving();
if (hasBackup || start.needsSaving) save();
