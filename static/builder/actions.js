// Adding, copying, moving and deleting entries, and saying what else each of those affects.
"use strict";

const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

function hasRoom(count, most, noun) {
  if (count > most) notify(`That would make ${count} ${noun}, and the limit is ${most}. Nothing was added.`);
  return count <= most;
}

function insertEntry(make) {
  const before = sectionConditions();
  change(() => {
    const below = partAt(selected) && entryOf(partAt(selected));
    const position = below ? work.entries.indexOf(below) + 1 : selected === "welcome" ? 0 : work.entries.length;
    selected = justAdded = make(position).key;
  });
  show("editor");
  byId("field-text").focus();
  revealInOutline();
  tellSectionChanges(before);
}

// The options are kept for a type that has none, in case the organiser changes back.
function setType(entry, type) {
  entry.type = type;
  if (types[type].assigned) entry.randomized = false;
  if (types[type].hasOptions && !entry.options.length) entry.options.push(newOption(), newOption());
}

function addEntry(kind, type) {
  if (!hasRoom(allQuestions().length + Boolean(type), limits.questions, "questions")) return;
  insertEntry((position) => {
    const entry = newPart(kind);
    work.entries.splice(position, 0, entry);
    if (kind === "grid") entry.rows.push(newPart("question"));
    if (type) setType(entry, type);
    return entry;
  });
}

function copyEntry(entry) {
  if (!hasRoom(allQuestions().length + questionsIn(entry).length, limits.questions, "questions")) return;
  insertEntry((position) => {
    const options = entry.options.map((option) => ({ ...structuredClone(option), key: newKey() }));
    const copy = newPart(entry.kind, { ...structuredClone(entry), options, rows: [], anchor: null });
    work.entries.splice(position, 0, copy);
    for (const row of entry.rows) copy.rows.push(newPart("question", structuredClone(row)));
    // A row can depend on an earlier row, and its copy then depends on the copy of that row.
    const pairs = [[entry.rows, copy.rows], [entry.options, options]];
    const keys = new Map(pairs.flatMap(([old, fresh]) => old.map((own, n) => [own.key, fresh[n].key])));
    for (const own of copy.rows.flatMap((row) => row.conditions).filter((one) => keys.has(one.question))) {
      Object.assign(own, { question: keys.get(own.question), answers: own.answers.map((key) => keys.get(key) ?? key) });
    }
    return copy;
  });
}

// Take questions or options out of every condition and combined answer. Say what that changes.
function forget(keys, what = "it") {
  const effects = new Map(); // From a verb phrase, with both forms of its verb, to its subjects.
  const affect = (part, phrase) => effects.set(phrase, [...(effects.get(phrase) ?? []), part]);
  const without = (list) => list.flatMap((own) => {
    const answers = own.answers.filter((key) => !keys.includes(key));
    return keys.includes(own.question) || (own.answers.length && !answers.length) ? [] : [{ ...own, answers }];
  });
  for (const part of allParts()) {
    const [conditions, sources] = [without(part.conditions), without(part.of)];
    if (!isSame(conditions, part.conditions)) {
      const everybody = sectionOf(entryOf(part))?.conditions.length && part.kind !== "section" ? "everybody in its section" : "everybody";
      affect(part, conditions.length ? `no longer depends/depend on ${what}` : `is/are now shown to ${everybody}`);
    }
    if (!isSame(sources, part.of)) affect(part, `no longer counts/count ${what}`);
    Object.assign(part, { conditions, of: sources });
  }
  const said = [...effects].map(([phrase, parts]) => `${capitalised(namesOf(parts))} ${phrase.replace(/(\w+)\/(\w+)/, parts.length > 1 ? "$2" : "$1")}.`);
  const others = without(work.other_completions);
  if (others.length < work.other_completions.length) said.push(`The completion code that depended on ${what} is removed.`);
  work.other_completions = others;
  return said;
}

// `remove` takes something out of the work, and returns the keys that have gone with it.
function deleting(name, remove, ...also) {
  let effects;
  change(() => (effects = forget(remove())));
  notify([`Deleted ${name}.`, ...also, ...effects].join(" "), { undoable: true });
}

// Say so if entries have come to stand in a section that is shown to other people.
function tellSectionChanges(before) {
  const moved = [...sectionConditions()].filter(([own, now]) => own.kind !== "section" && before.has(own) && !isSame(before.get(own), now)).map(([own]) => own);
  if (!moved.length) return;
  const subject = moved.length > 1 ? `${moved.length} entries are` : `${capitalised(nameOf(moved[0]))} is`;
  notify(`${subject} now in a section with different skip logic.`, { undoable: true });
}

const sectionConditions = () => new Map(work.entries.map((own) => [own, structuredClone(sectionOf(own)?.conditions ?? [])]));

function deleteEntry(entry) {
  const position = work.entries.indexOf(entry);
  const also = [];
  if (entry.kind === "section") {
    const above = position && sectionOf(work.entries[position - 1]);
    also.push(above ? `Its questions stay, in ${nameOf(above)}.` : "Its questions stay.");
    if (!isSame(entry.conditions, above?.conditions ?? [])) {
      also.push(above?.conditions?.length ? "They take that section's skip logic." : "Its skip logic no longer applies to them.");
    }
  }
  const name = hasWords(entry) ? `“${shortened(entry.text.trim(), 60)}”` : `the ${entry.kind}`;
  deleting(name, () => {
    work.entries.splice(position, 1);
    selected = (work.entries[position] ?? work.entries[position - 1])?.key ?? "welcome";
    return [entry, ...entry.rows].map((part) => part.key);
  }, ...also);
  byId("notice-undo").focus();
}

// List the positions above which a section can stand without cutting another in two.
function sectionStops() {
  const starts = work.entries.flatMap((entry, position) => (entry.kind === "section" ? [position] : []));
  return [...starts, work.entries.length];
}

// A section moves with all that is in it. The first one can also rise over entries that have none.
function moveEntry(entry, target) {
  const from = work.entries.indexOf(entry);
  let count = 1;
  if (entry.kind === "section" && !(from === sectionStops()[0] && target < from)) {
    count = sectionStops().find((stop) => stop > from) - from;
    const stops = sectionStops().filter((stop) => stop < from || stop > from + count);
    target = target < from ? (stops.findLast((stop) => stop <= target) ?? stops[0]) : stops.find((stop) => stop >= target);
  }
  if (!(target >= 0 && target <= work.entries.length)) return speak("It cannot move further.");
  const before = sectionConditions();
  change(() => {
    moveItems(work.entries, from, count, target);
    entry.anchor = null;
    selected = entry.key;
  });
  revealInOutline();
  const section = entry.kind !== "section" && sectionOf(entry);
  speak(`Moved to place ${work.entries.indexOf(entry) + 1} of ${work.entries.length}${section ? `, in ${nameOf(section)}` : ""}.`);
  tellSectionChanges(before);
}

const stepEntry = (entry, by) => moveEntry(entry, work.entries.indexOf(entry) + (by < 0 ? -1 : 2));
