// The editors of what belongs to the whole survey: its welcome, privacy, languages and ending.
"use strict";

const PRESETS = { default: "Four default levels", fixed: "One fixed level", slider: "A fine slider" };

function welcomeEditor() {
  const address = "The end of the link: /s/address. If you empty it, it is made from the title.";
  return [
    wordsField(work, "title", "Title"),
    wordsField(work, "description", "Introduction", { rows: 5, help: `The topic, who is asking and why. Respondents read this before they agree. ${MARKDOWN}` }),
    columns(
      textField(work, "minutes", "Minutes needed", { inputmode: "numeric", help: "If it is empty, the form estimates the time." }),
      textField(work, "slug", "Address", { whenLeft: true, help: address })),
  ];
}

function otherCompletionEditor(other, position) {
  const [name, numbers, source] = [`other.${position}`, allQuestions(), partAt(other.question)];
  const offered = numbers.filter((own) => own === source || (isPlain(own) && choicesOf(own).length));
  const choices = [...(source ? [] : [["", "Choose a plain question…"]]), ...offered.map((own) => [own.key, numbered(own, numbers)])];
  const pick = (question) => change(() => Object.assign(other, { question, answers: [] }));
  const remove = () => change(() => work.other_completions.splice(position, 1));
  return group(name, `Other code ${position + 1}`,
    element("div", { class: "condition" },
      element("div", { class: "picker" },
        menu(choices, other.question, pick, { id: `field-${name}.question`, "aria-label": "Plain question" }),
        button("×", remove, { class: "icon", "aria-label": `Remove other code ${position + 1}` })),
      source && hint("For those with one of these:"),
      source && answerTicks(name, choicesOf(source), other.answers, (answers) => (other.answers = answers))),
    columns(textField(other, "code", "Their code", { name: `${name}.code` }), textField(other, "url", "Their link", { name: `${name}.url` })));
}

function addOtherCompletion() {
  if (!hasRoom(work.other_completions.length + 1, limits.otherCodes, "other codes")) return;
  change(() => work.other_completions.push({ question: "", answers: [], code: "", url: "" }));
  byId(`field-other.${work.other_completions.length - 1}.question`).focus();
}

function endingEditor() {
  return [
    wordsField(work, "closing_words", "Closing words", { rows: 3, help: "Shown on the last page." }),
    wordsField(work, "support_contacts", "Support contacts", { rows: 3, help: "Where to turn if the questions are upsetting. Those who decline see this too." }),
    fold("Advanced",
      textField(work, "completion_code", "Completion code", { help: "For panels such as Prolific. It is shown only after a response is sent." }),
      textField(work, "completion_url", "Completion link", { help: "Where the last page's button leads." }),
      work.other_completions.map(otherCompletionEditor),
      buttonRow(button("Add a code for some answers", addOtherCompletion)),
      hint("Such as for a failed attention check. The first that fits is given instead of the code and link above. It tells the panel that person's answer, so it can depend only on a plain one.")),
  ];
}

const asNumber = (typed) => Number(typed.replace(",", ".") || NaN);
// A level keeps its exact numbers until they are typed over.
const rounded = (typed) => (/^\d+\.\d{5,}$/.test(typed) ? String(+Number(typed).toFixed(4)) : typed);
const budgets = () => work.levels.map((level) => asNumber(level.budget || level.epsilon)).filter((own) => own > 0);

function budgetWords() {
  const [least, most] = [Math.min, Math.max].map((end) => +end(...budgets()).toPrecision(3));
  return least === most ? `${least}` : `${least} to ${most}`;
}

function levelsSummary() {
  const rates = work.levels.filter((level) => asNumber(level.epsilon) > 0).map((level) => {
    const rate = 100 / (1 + Math.exp(-asNumber(level.epsilon)));
    return `${+rate.toFixed(rate > 99 ? 3 : 0)}${work.levels.length < 8 ? ` (${level.label})` : ""}`;
  });
  return rates.length ? `A yes or no is kept, in 100 times: ${rates.join(", ")}. The budget for publishing is ${budgetWords()}.` : "";
}

// Levels that are set by hand no longer follow a design.
const leaveDesign = () => (work.design = null);

// A budget that was chosen is kept. If the levels had different ones, the most private is.
function usePreset(name) {
  const before = budgetWords();
  const budget = work.levels.some((level) => level.budget) && budgets().length ? String(Math.min(...budgets())) : "";
  change(() => {
    const wordsOf = ({ id, label }) => work.levels.find((own) => own.id === id && own.label === label)?.words ?? {};
    const levels = start.presets[name].map((level) => ({ ...level, budget, words: wordsOf(level) }));
    if (!isSame(levels, work.levels)) leaveDesign();
    work.levels = levels;
  });
  const said = before === budgetWords() ? `The budget stays at ${before}.` : `The budget was ${before}, and is now ${budgetWords()}.`;
  notify(`The levels are set. ${said}`, { undoable: true });
}

function levelEditor(level, position) {
  const [name, number] = [`levels.${position}`, position + 1];
  const amount = (field, label) => textField(level, field, label, { name: `${name}.${field}`, shown: rounded(level[field]), inputmode: "decimal", then: leaveDesign });
  const remove = () => deleting(`the level “${level.label}”`, () => {
    leaveDesign();
    work.levels.splice(position, 1);
    return [];
  });
  return group(name, `Level ${number}`,
    wordsField(level, "label", "Name", { name: `${name}.label`, then: leaveDesign }),
    columns(amount("epsilon", "Epsilon"), amount("budget", "Budget")),
    work.levels.length > 1 && button(`Remove level ${number}`, remove, { class: "danger small" }));
}

function addLevel() {
  if (!hasRoom(work.levels.length + 1, limits.levels, "levels")) return;
  change(() => {
    leaveDesign();
    work.levels.push({ id: freeId("level", work.levels), label: "", epsilon: "", budget: "", words: {} });
  });
  byId(`field-levels.${work.levels.length - 1}.label`).focus();
}

function seal(isOn) {
  if (isOn !== work.sealed) work.smallest_group = isOn ? work.smallest_group || String(start.smallestGroup) : "";
  work.sealed = isOn;
}

function privacyEditor() {
  const smallest = `From 5 to 100 people. You get no result about fewer, so if fewer answer in all, you get none. If it is empty, only subgroups of under ${start.smallestGroup} are withheld.`;
  const setAccess = (access) => {
    work.access = access;
    if (access === "invitation") seal(true);
  };
  return [
    group("levels", "Privacy levels",
      element("p", { id: "levels-summary" }, levelsSummary()),
      work.design && element("p", { class: "note" }, "Your design sets the levels and the budget, and fits them again when you change the questions. If you set them here, it stops.", work.design === "plain" && " It keeps every question plain."),
      buttonRow(Object.entries(PRESETS).map(([name, label]) => button(label, () => usePreset(name)))),
      hint("Each respondent picks a level. With one fixed level, that choice cannot hint at anybody's answer.")),
    radios("randomize_on", "Where answers are randomized", [
      ["server", "On the server", "Works in any browser. True answers pass through the server's memory, so respondents must trust whoever runs it."],
      ["device", "On the respondent's device", "True answers to randomized questions are never sent. Needs JavaScript, and relies on the server sending the page unaltered."],
    ], work.randomize_on, (value) => (work.randomize_on = value)),
    radios("access", "Who can answer", [
      ["link", "Anyone with the link", "Nothing stops a person from answering twice."],
      ["invitation", "Invited people only", "You download one-use links for a mail merge, and see how many are spent but not which."],
    ], work.access, setAccess),
    tick("sealed", "Sealed", work.sealed, seal, "You see only a count until the survey closes. Its records cannot be exported."),
    (work.sealed || work.smallest_group) && textField(work, "smallest_group", "Smallest group", { inputmode: "numeric", help: smallest }),
    fold("Advanced",
      hint("A smaller epsilon is more private: 0.69 keeps a yes or no 67 times in 100, 1.1 keeps it 75, and 2.2 keeps it 90. The budget bounds everything that you publish. Leave it empty to equal epsilon, or let the Plan tab propose one."),
      work.levels.map(levelEditor),
      buttonRow(button("Add a level", addLevel)),
      textField(work, "delta", "Delta", { help: "Leave it empty for pure differential privacy. A value such as 0.000001 makes many releases more accurate, at that chance of the publication promise failing." })),
  ];
}

function addLanguage(tag) {
  if (!hasRoom(work.languages.length + 1, limits.languages, "further languages")) return;
  let scales;
  change(() => {
    work.languages.push((translation = tag));
    scales = work.entries.filter(translateScale);
  });
  notify(`Each text now has a box for ${languageName(tag)} beside it. ${scales.length ? MODEL_MADE : ""}`);
}

function removeLanguage(tag) {
  deleting(`${languageName(tag)} and its translations`, () => {
    work.languages = work.languages.filter((own) => own !== tag);
    for (const holder of [work, ...work.levels, ...allParts(), ...work.entries.flatMap((entry) => entry.options)]) {
      delete holder.words[tag];
      delete holder.given?.[tag];
    }
    return [];
  });
}

function languagesEditor() {
  const free = start.languages.filter(([tag]) => !work.languages.includes(tag));
  const own = start.ownLanguages.map(languageName).join(", ");
  let picked = "";
  const choices = [["", "Choose a language…"], ...free.filter(([tag]) => tag !== work.language)];
  const picker = menu(choices, "", (tag) => (picked = tag), { id: "field-further", "aria-label": "Language to add" });
  const listed = (tag) => element("li", { class: "row" }, languageName(tag), button("Remove", (event) => event.detail < 2 && removeLanguage(tag), { class: "danger small", "aria-label": `Remove ${languageName(tag)}` }));
  return [
    menuField("language", "First language", free, work.language, (tag) => (work.language = tag), "The one that you write in. Whatever you do not translate is shown in it."),
    group("languages", "Further languages",
      hint("Respondents choose their language. All languages share one set of results and one budget."),
      work.languages.length > 0 && element("ul", { class: "languages" }, work.languages.map(listed)),
      element("div", { class: "picker" }, picker, button("Add the language", () => (picked ? addLanguage(picked) : picker.focus())))),
    hint(`The app's own text, such as its account of the protection, comes in ${own}. All but the English is model-made. With any other language it is in English.`),
  ];
}

const SETTING_EDITORS = { welcome: welcomeEditor, privacy: privacyEditor, languages: languagesEditor, ending: endingEditor };
