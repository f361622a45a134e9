// The editors of what depends on earlier answers: skip logic, and what a combined answer counts.
"use strict";

const shareConditions = (parts) => parts.every((part) => isSame([part.match, part.conditions], [parts[0].match, parts[0].conditions]));

function numbered(question, numbers) {
  const number = numbers.indexOf(question) + 1;
  return `${number ? `${number}. ` : ""}${shortened(question.text.trim(), 90)}`;
}

function answerTicks(name, choices, ticked, write) {
  return element("div", { class: "ticks" }, choices.map((choice, position) => {
    const after = (isOn) => choices.filter((own) => (own === choice ? isOn : ticked.includes(own.key))).map((own) => own.key);
    return tick(`${name}-${position}`, choice.label, ticked.includes(choice.key), (isOn) => write(after(isOn)));
  }));
}

function conditionEditor(condition, position, earlier, edit) {
  const [numbers, source, name] = [allQuestions(), partAt(condition.question), `condition-${position}`];
  const offered = source && !earlier.includes(source) ? [...earlier, source] : earlier;
  const choices = [...(source ? [] : [["", "Choose a question…"]]), ...offered.map((own) => [own.key, numbered(own, numbers)])];
  const pick = (question) => change(() => edit((part) => (part.conditions[position] = { question, answers: [] })));
  const remove = () => change(() => edit((part) => part.conditions.splice(position, 1)));
  return element("div", { class: "condition", role: "group", "aria-label": `Condition ${position + 1}` },
    element("div", { class: "picker" },
      menu(choices, condition.question, pick, { id: `field-${name}`, "aria-label": "Earlier question" }),
      button("×", remove, { class: "icon", "aria-label": `Remove condition ${position + 1}` })),
    source && hint("was answered with one of these:"),
    source && answerTicks(name, choicesOf(source), condition.answers, (answers) => edit((part) => (part.conditions[position].answers = [...answers]))));
}

// Edit the skip logic of these parts together. They are one entry, or the rows of a grid.
function logicEditor(parts) {
  const [first] = parts;
  if (!shareConditions(parts)) return group("conditions", "Skip logic", hint("It differs between the rows. Open a row's settings to change it."));
  const edit = (write) => parts.forEach(write);
  const earlier = questionsBefore(first).filter((question) => choicesOf(question).length);
  const { conditions } = first;
  const section = first.kind !== "section" && sectionOf(entryOf(first));
  const add = () => {
    if (!hasRoom(conditions.length + 1, limits.conditions, "conditions")) return;
    change(() => edit((part) => part.conditions.push({ question: "", answers: [] })));
    byId(`field-condition-${conditions.length - 1}`).focus();
  };
  const matches = [["all", "Show it if all of these hold"], ["any", "Show it if any of these holds"]];
  const setMatch = (match) => change(() => edit((part) => (part.match = match)));
  return group("conditions", "Skip logic",
    section?.conditions?.length > 0 && hint(`The skip logic of ${nameOf(section)} applies too.`),
    conditions.length === 0 && !section?.conditions?.length && hint("Everybody is shown this."),
    conditions.length === 1 && hint("Show it only if"),
    conditions.length > 1 && menu(matches, first.match || "all", setMatch, { id: "field-match", "aria-label": "Any or all" }),
    conditions.map((condition, position) => conditionEditor(condition, position, earlier, edit)),
    conditions.length > 0 && first.kind !== "note" && hint("A follow-up weakens the protection of the answer that leads to it. A plain question can follow only from plain ones."),
    earlier.length > 0 && buttonRow(button("Add a condition", add)));
}

function stopStoring(combined) {
  const sources = combined.of.map((own) => partAt(own.question)).filter((own) => own?.stored && own.randomized);
  if (!sources.length) return notify("None of the ticked questions is randomized and stored, so nothing has changed.");
  change(() => sources.forEach((source) => (source.stored = false)));
  const numbers = sources.map((source) => allQuestions().indexOf(source) + 1);
  notify(`These questions will be asked but not stored: ${numbers.join(", ")}.`, { undoable: true });
}

// Offer the earlier questions that a combined answer can count, and any others that it still does.
function sourcesEditor(combined) {
  const [type, numbers, earlier] = [typeOf(combined), allQuestions(), questionsBefore(combined)];
  const countedOf = (question) => combined.of.find((own) => own.question === question.key);
  const suits = (question) => (type.picksAnswers ? choicesOf(question).length : typeOf(question).ordered);
  const offered = numbers.filter((question) => countedOf(question) || (earlier.includes(question) && suits(question)));
  const count = (question, answers) => {
    const others = combined.of.filter((own) => own.question !== question.key && partAt(own.question));
    const place = (own) => numbers.findIndex(({ key }) => key === own.question);
    combined.of = [...others, ...(answers ? [{ question: question.key, answers }] : [])].sort((a, b) => place(a) - place(b));
  };
  const source = (question) => {
    const [name, label] = [`source-${numbers.indexOf(question)}`, numbered(question, numbers)];
    const choices = choicesOf(question).slice(0, typeOf(question).combined ? 1 : undefined);
    if (!type.picksAnswers || !choices.length) return tick(name, label, Boolean(countedOf(question)), (isOn) => count(question, isOn && []));
    const ticks = answerTicks(name, choices, countedOf(question)?.answers ?? [], (answers) => count(question, answers.length && answers));
    return element("fieldset", {}, element("legend", { class: "soft", dir: "auto" }, label), ticks);
  };
  const [legend, help] = type.labels.of;
  return group("of", legend, hint(help),
    offered.length ? element("div", { class: "sources", id: "sources" }, offered.map(source)) : element("p", {}, `No ${type.picksAnswers ? "question with options" : "scale"} comes before this yet.`),
    buttonRow(button("Stop storing the ticked questions", () => stopStoring(combined))),
    hint("A question that is not stored has no results of its own, and is better protected."));
}
