// The working copy that the builder edits, what is selected in it, and undoing changes to it.
// Its shape is that of dpsurvey/service/building/work.py. The builder's scripts share one scope.
"use strict";

const start = JSON.parse(document.getElementById("start").textContent);
const { limits } = start;
const types = Object.fromEntries(start.types);
const SETTINGS = { welcome: "Welcome", privacy: "Privacy", languages: "Languages", ending: "Ending" };
const KINDS = { question: "Question", grid: "Grid", section: "Section", note: "Note" };
const MOST_UNDOS = 200;

let work = start.work;
let state = start.state; // What the server last said of the work.
let selected = "welcome"; // The key of an entry or a row, or a name in SETTINGS.
let translation = ""; // The language that is shown beside the first.
const past = [];
const future = [];
let typingIn = null;

const byId = (id) => document.getElementById(id);
const languageName = (tag) => start.languages.find(([own]) => own === tag)?.[1] ?? tag;
const allParts = () => work.entries.flatMap((entry) => [entry, ...entry.rows]);
const partAt = (key) => allParts().find((part) => part.key === key);
// Return a row's grid. Any other part is its own entry.
const entryOf = (part) => work.entries.find((entry) => entry === part || entry.rows.includes(part));
const typeOf = (part) => types[entryOf(part).type];
const isAssigned = (question) => typeOf(question).assigned;
const hasWords = (row) => row.text.trim() !== "";
const isPlain = (question) => question.stored && !question.randomized;
const shortened = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function isSame(one, other) {
  if (!one || !other || typeof one !== "object" || typeof other !== "object") return one === other;
  const names = Object.keys(one);
  return names.length === Object.keys(other).length && names.every((name) => isSame(one[name], other[name]));
}

function questionsIn(entry) {
  if (entry.kind === "grid") return entry.rows.filter(hasWords);
  return entry.kind === "question" ? [entry] : [];
}

const allQuestions = () => work.entries.flatMap(questionsIn);

function questionsBefore(part) {
  const parts = allParts();
  const earlier = new Set(parts.slice(0, parts.indexOf(part)));
  return allQuestions().filter((question) => earlier.has(question));
}

const sectionOf = (entry) => work.entries.slice(0, work.entries.indexOf(entry) + 1).findLast((own) => own.kind === "section");

// List the answers to a question that a condition or a combined answer can name.
function choicesOf(question) {
  const entry = entryOf(question);
  if (typeOf(entry).hasOptions) return entry.options.filter((option) => option.label.trim());
  const fixed = typeOf(entry).settings.length ? (state.choices[entry.key] ?? []) : typeOf(entry).choices;
  return fixed.map(({ id, label }) => ({ key: id, label }));
}

// Name a part within a sentence.
function nameOf(part) {
  const number = allQuestions().indexOf(part) + 1;
  if (number) return `question ${number}`;
  const noun = part.kind === "question" ? "row" : part.kind;
  return hasWords(part) ? `the ${noun} “${shortened(part.text.trim(), 40)}”` : `the ${noun}`;
}

function namesOf(parts) {
  const names = parts.map(nameOf);
  const numbers = names.map((name) => name.match(/^question (\d+)$/)?.[1]);
  const list = new Intl.ListFormat("en-GB");
  return parts.length > 1 && numbers.every(Boolean) ? `questions ${list.format(numbers)}` : list.format(names);
}

const newKey = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
const newOption = (label = "") => ({ key: newKey(), label, code: "", words: {} });

function freeId(stem, parts) {
  const taken = new Set(parts.map((part) => part.id));
  let number = 1;
  while (taken.has(stem + number)) number++;
  return stem + number;
}

function newPart(kind, fields = {}) {
  const id = freeId(kind === "question" ? "q" : kind, allParts());
  return { ...structuredClone(start.blank), kind, randomized: work.design !== "plain", ...fields, key: newKey(), id };
}

// Every edit goes through here. Keystrokes in one `control` are undone together.
function change(edit, control = null) {
  if (!control || control !== typingIn) {
    past.push({ work: structuredClone(work), selected });
    past.splice(0, past.length - MOST_UNDOS);
  }
  typingIn = control;
  future.length = 0;
  dismissUndo();
  edit();
  saveSoon();
  if (control) drawAround();
  else draw();
}

function travel(from, to, said) {
  if (!from.length) return;
  to.push({ work, selected });
  ({ work, selected } = from.pop());
  typingIn = null;
  dismissUndo();
  speak(said);
  saveSoon();
  draw();
}

const undo = () => travel(past, future, "Undone.");
const redo = () => travel(future, past, "Redone.");

// Take in fields that were changed elsewhere, so that an undo here does not take those back.
function adoptInHistory(field, value) {
  for (const steps of [past, future]) {
    if (field === "entries") steps.length = 0;
    for (const step of steps) step.work[field] = structuredClone(value);
  }
  if (field === "entries") dismissUndo();
  typingIn = null;
}
