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

let beingTicked = null; // This condition stays in the list, even if a menu of arms could say it.

function conditionEditor(condition, position, earlier, edit) {
  const [numbers, source, name] = [allQuestions(), partAt(condition.question), `condition-${position}`];
  const offered = source && !earlier.includes(source) ? [...earlier, source] : earlier;
  const choices = [...(source ? [] : [["", "Choose a question…"]]), ...offered.map((own) => [own.key, numbered(own, numbers)])];
  const pick = (question) => change(() => edit((part) => (part.conditions[position] = { question, answers: [] })));
  const remove = () => change(() => edit((part) => part.conditions.splice(position, 1)));
  const setAnswers = (answers) => {
    beingTicked = condition;
    edit((part) => (part.conditions[position].answers = [...answers]));
  };
  return element("div", { class: "condition", role: "group", "aria-label": `Condition ${position + 1}` },
    element("div", { class: "picker" },
      menu(choices, condition.question, pick, { id: `field-${name}`, "aria-label": "Earlier question" }),
      button("×", remove, { class: "icon", "aria-label": `Remove condition ${position + 1}` })),
    source && hint(typeOf(source).assigned ? "is one of these arms:" : "was answered with one of these:"),
    source && answerTicks(name, choicesOf(source), condition.answers, setAnswers));
}

// Return the condition that keeps a part to one arm of this question, if it has no other about it.
function armCondition(part, assigned) {
  const found = part.conditions.filter((own) => own.question === assigned.key);
  const isNeeded = part.match !== "any" || part.conditions.length === 1;
  return found.length === 1 && found[0].answers.length === 1 && isNeeded ? found[0] : null;
}

// List the arms to which a part is kept: at most one for each assigned question.
function armsOf(part) {
  const sources = new Set(part.conditions.map((own) => partAt(own.question)).filter((own) => own && isAssigned(own)));
  return [...sources].flatMap((source) => source.options.filter((arm) => arm.key === armCondition(part, source)?.answers[0]));
}

// A short way to the commonest skip logic in an experiment. It is not offered where the logic is more.
function armMenu(parts, assigned, position) {
  const [first] = parts, others = (part) => part.conditions.filter((own) => own.question !== assigned.key);
  const arm = armCondition(first, assigned)?.answers[0] ?? "";
  if (!arm && (others(first).length < first.conditions.length || (first.match === "any" && first.conditions.length > 1))) return null;
  const write = (key) => parts.forEach((part) => {
    part.conditions = [...others(part), ...(key ? [{ question: assigned.key, answers: [key] }] : [])];
    part.match = "";
  });
  const choices = [["", "Every arm"], ...choicesOf(assigned).map((own) => [own.key, own.label])];
  const label = allQuestions().filter(isAssigned).length > 1 ? `Shown in (${shortened(assigned.text.trim(), 40)})` : "Shown in";
  return menuField(`arm-${position}`, label, choices, arm, write);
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
  const assigned = earlier.filter(isAssigned);
  // What the menus of arms say is not said again below them.
  const inMenus = assigned.map((own) => armCondition(first, own)).filter((own) => own !== beingTicked);
  const listed = conditions.filter((own) => !inMenus.includes(own));
  const isFollowUp = listed.some((own) => !assigned.includes(partAt(own.question)));
  return [assigned.map((own, position) => armMenu(parts, own, position)), group("conditions", "Skip logic",
    section?.conditions?.length > 0 && hint(`The skip logic of ${nameOf(section)} applies too.`),
    listed.length === 0 && !section?.conditions?.length && hint(conditions.length ? "Everybody in that arm is shown this." : "Everybody is shown this."),
    listed.length === 1 && hint("Show it only if"),
    listed.length > 1 && menu(matches, first.match || "all", setMatch, { id: "field-match", "aria-label": "Any or all" }),
    listed.map((condition) => conditionEditor(condition, conditions.indexOf(condition), earlier, edit)),
    isFollowUp && first.kind !== "note" && hint("A follow-up weakens the protection of the answer that leads to it. A plain question can follow only from plain ones."),
    earlier.length > 0 && buttonRow(button("Add a condition", add)))];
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
  const suits = (question) => (type.picksAnswers ? choicesOf(question).length && !isAssigned(question) : typeOf(question).ordered);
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
