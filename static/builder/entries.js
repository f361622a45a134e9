// The editors of a question, a grid and its rows, a section and a note.
"use strict";

const MARKDOWN = "You can use **bold**, *italics*, lists and links.";
const PROTECTIONS = {
  randomized: ["Randomized", "For anything sensitive. Nobody can be sure that a stored answer is the true one."],
  plain: ["Plain: stored as given", "Only for harmless things that you want to split results by."],
  unstored: ["Not stored", "It has no results. It only feeds combined answers and skip logic."],
};

const protectionOf = (question) => (!question.stored ? "unstored" : question.randomized ? "randomized" : "plain");

// Return what these parts have in common, or null if they differ.
function shared(parts, read) {
  return parts.every((part) => read(part) === read(parts[0])) ? read(parts[0]) : null;
}

function protectionField(questions) {
  const value = shared(questions, protectionOf) ?? "";
  const choices = [...(value ? [] : [["", "Differs between rows"]]), ...Object.entries(PROTECTIONS).map(([name, [label]]) => [name, label])];
  const write = (name) => questions.forEach((own) => Object.assign(own, { randomized: name !== "plain", stored: name !== "unstored" }));
  return menuField("protection", "Protection", choices, value, write, PROTECTIONS[value]?.[1]);
}

function optionalField(questions) {
  const write = (isOn) => questions.forEach((own) => (own.optional = isOn));
  return tick("optional", "Optional: respondents may skip it", shared(questions, (own) => own.optional), write);
}

function typeField(entry, suits) {
  const choices = Object.entries(types).filter(([, type]) => suits(type)).map(([name, type]) => [name, type.name]);
  const help = "There is no free text: it cannot be randomized, and it gives its writer away.";
  return menuField("type", "Type", choices, entry.type, (name) => setType(entry, name), help);
}

function typeSettings(entry) {
  const { hasOptions, settings, labels } = typeOf(entry);
  const fields = settings.map((name) => textField(entry.settings, name, labels[name][0], { help: labels[name][1] }));
  return [hasOptions && optionList(entry), fields.length > 0 && columns(fields)];
}

const idField = (part) => textField(part, "id", "Id", { help: "Its name in exports and in the API." });

function helpField(question) {
  const field = wordsField(question, "help", "Help text", { rows: 2, help: `Shown under the question. ${MARKDOWN}` });
  return question.help ? field : fold("Add help text", field);
}

function questionEditor(question) {
  return [
    wordsField(question, "text", "Question text", { rows: 2 }),
    helpField(question),
    columns(typeField(question, (type) => !type.combined && !type.assigned), protectionField([question])),
    typeSettings(question),
    optionalField([question]),
    logicEditor([question]),
    fold("Advanced", idField(question)),
  ];
}

function combinedEditor(question) {
  const help = "This is not asked, but worked out from the true answers and then randomized once. Respondents are shown its name and its rule.";
  return [
    wordsField(question, "text", "Name in the results", { rows: 2, help }),
    sourcesEditor(question),
    typeSettings(question),
    protectionField([question]),
    fold("Advanced", wordsField(question, "help", "Help text", { rows: 2 }), logicEditor([question]), idField(question)),
  ];
}

function armsEditor(question) {
  const help = "Such as “Wording”. Respondents see neither this nor the names of the arms.";
  const ownTo = (arm) => allParts().filter((part) => part.conditions.some((own) => own.question === question.key && own.answers.includes(arm.key)));
  const summary = (arm) => element("li", { dir: "auto" }, `${arm.label}: ${namesOf(ownTo(arm)) || "nothing of its own"}`);
  return [
    wordsField(question, "text", "Name in the results", { help }),
    optionList(question),
    group("shown", "What each arm is shown",
      hint("Add a question, a section or a note below this, and choose its arm under “Shown in”. All else is shown in every arm."),
      allParts().some((part) => part.conditions.some((own) => own.question === question.key)) && element("ul", {}, choicesOf(question).map(summary))),
    fold("Advanced", idField(question)),
  ];
}

function gridEditor(grid) {
  const help = "Such as “How often has someone”. In results, each row is named by these words and then its own.";
  return [
    wordsField(grid, "text", "Words that the rows share", { rows: 2, help }),
    rowList(grid),
    columns(typeField(grid, (type) => type.fitsGrid), protectionField(grid.rows)),
    typeSettings(grid),
    optionalField(grid.rows),
    logicEditor(grid.rows),
    fold("Advanced", idField(grid)),
  ];
}

function rowEditor(row) {
  const grid = entryOf(row);
  return [
    buttonRow(button("Back to the grid", () => select(grid.key))),
    wordsField(row, "text", "Row", { help: `It follows “${shortened(grid.text.trim(), 120)}”.` }),
    helpField(row),
    protectionField([row]),
    optionalField([row]),
    logicEditor([row]),
    fold("Advanced", idField(row)),
  ];
}

function sectionEditor(section) {
  return [
    wordsField(section, "text", "Section title", { help: "A section is one page of the form. It holds all that follows it, up to the next." }),
    wordsField(section, "help", "Description", { rows: 3, help: MARKDOWN }),
    logicEditor([section]),
    fold("Advanced", idField(section)),
  ];
}

function noteEditor(note) {
  return [
    wordsField(note, "text", "Note text", { rows: 5, help: `It is shown between the questions, and asks nothing. ${MARKDOWN}` }),
    logicEditor([note]),
    fold("Advanced", idField(note)),
  ];
}

function entryTools(entry) {
  return element("div", { class: "row tools" },
    button("↑", () => stepEntry(entry, -1), { "aria-label": "Move up", title: "Move up" }),
    button("↓", () => stepEntry(entry, 1), { "aria-label": "Move down", title: "Move down" }),
    entry.kind !== "section" && button("Copy", () => copyEntry(entry)),
    // The second click of a double click would land on the next entry's button.
    button("Delete", (event) => event.detail < 2 && deleteEntry(entry), { class: "danger small" }));
}

// Return the editor's title, its tools and its fields.
function partEditor(part) {
  if (entryOf(part) !== part) return [`Row ${entryOf(part).rows.indexOf(part) + 1} of the grid`, null, rowEditor(part)];
  if (part.kind !== "question") {
    const editor = { grid: gridEditor, section: sectionEditor, note: noteEditor }[part.kind];
    return [KINDS[part.kind], entryTools(part), editor(part)];
  }
  const [number, { combined, assigned, name }] = [allQuestions().indexOf(part) + 1, typeOf(part)];
  const editor = assigned ? armsEditor : combined ? combinedEditor : questionEditor;
  return [combined || assigned ? `${number}. ${name}` : `Question ${number}`, entryTools(part), editor(part)];
}
