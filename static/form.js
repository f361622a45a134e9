// Reading and checking a respondent's answers, skip logic, and searching long lists. This sends nothing.
"use strict";

// Return a typed number, or NaN. dpsurvey/web/respondent/typed_numbers.py has the same rules.
function typedNumber(typed, group) {
  const digit = (own) => {
    let n = 0; // Unicode keeps each script's digits in a row, from 0.
    while (/\p{Nd}/u.test(String.fromCodePoint(own.codePointAt(0) - n - 1))) n++;
    return n % 10;
  };
  const sign = `[ ${group}]`;
  const text = typed.normalize("NFKC").replace(/[\u200e\u200f\u061c]/g, "")
    .replace(/[−٫،٬’']/g, (own) => "-.,   "["−٫،٬’'".indexOf(own)]).trim().replace(/\p{Nd}/gu, digit)
    .replace(RegExp(`^-?[1-9]\\d{0,2}(${sign}\\d{2,3})*${sign}\\d{3}(?!\\d|${sign})`), (whole) => whole.replace(/[ .,]/g, ""))
    .replace(/^-?(?=[.,])/, "$&0");
  return /^-?\d{1,12}([.,]\d{1,2})?$/.test(text) ? +text.replace(",", ".") : NaN;
}

function addSearch(label) {
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
  const list = label.nextElementSibling, status = list.nextElementSibling;
  label.hidden = false;
  label.control.addEventListener("input", () => {
    const matches = [...list.children].filter((own) => plain(own.textContent).includes(plain(label.control.value)));
    // What is ticked stays in view, since it will be sent.
    for (const own of list.children) own.hidden = !matches.includes(own) && !own.control.checked;
    status.textContent = matches.length ? "" : status.dataset.empty;
  });
}

function questionnaire(page) {
  const { questions, notes } = JSON.parse(page.dataset.rules);
  const asked = questions.filter((question) => !question.points);
  const INVALID = Symbol();
  const boxOf = (question) => document.getElementById(`question-${question.id}`);
  const inputs = (name) => [...document.getElementsByName(name)];
  const ticked = (name) => inputs(name).filter((i) => i.checked).map((i) => i.value);

  // An answer is a number within `bounds`, a list of boxes, or else one choice.
  function answerTo(question) {
    if (question.bounds) {
      const typed = inputs(question.name)[0].value;
      if (!typed.trim()) return null;
      const number = typedNumber(typed, question.group);
      return number >= question.bounds.low && number <= question.bounds.high ? number : INVALID;
    }
    const chosen = ticked(question.name);
    if (!question.instead) return chosen[0] === question.skip ? null : (chosen[0] ?? null);
    const instead = ticked(question.instead);
    const alone = instead.length || chosen.some((own) => question.alone.includes(own));
    if (alone && instead.length + chosen.length > 1) return INVALID;
    return chosen.length || instead[0] === "none" ? chosen : null;
  }

  // Add up the points of the true answers. A source with no answer gives none.
  function workedOut({ points, threshold, yes, no }, answers) {
    let sum = 0;
    for (const [source, own] of Object.entries(points)) {
      const given = [answers.get(source)].flat();
      sum += Math.max(0, ...Object.entries(own).map(([option, n]) => (given.includes(option) ? n : 0)));
    }
    return threshold ? (sum >= threshold ? yes : no) : sum;
  }

  // Return a Map from each question that applies to its answer, and hide what does not apply,
  // except in the builder's preview. Questions come after what they depend on, so one pass is enough.
  function read() {
    const answers = new Map();
    const holds = ([id, ...wanted]) => [answers.get(id)].flat().some((a) => wanted.includes(a));
    const applies = (part) => (part.show_if ?? []).every((clause) => clause.some(holds));
    for (const question of questions) {
      if (applies(question)) answers.set(question.id, question.points ? workedOut(question, answers) : answerTo(question));
      boxOf(question).hidden = !answers.has(question.id) && !page.dataset.at;
    }
    for (const note of notes) document.getElementById(`note-${note.id}`).hidden = !applies(note) && !page.dataset.at;
    for (const grid of page.querySelectorAll(".rows")) grid.hidden = !grid.querySelector("fieldset:not([hidden])");
    return answers;
  }

  // A section is passed over unless it has a question that applies, or a note that was called for.
  function hasAnything(section) {
    const own = [...questions.map(boxOf), ...notes.map(({ id }) => document.getElementById(`note-${id}`))];
    return own.some((box) => !box.hidden && section.contains(box));
  }

  function faultIn(question, answers) {
    const answer = answers.get(question.id);
    return answer === INVALID ? "invalid" : answer === null && !question.optional ? "required" : "";
  }

  // Only one message is an alert, or a screen reader would read them all out at once.
  function mark(question, fault, isAlert) {
    const box = boxOf(question), message = box.querySelector(".fault");
    box.classList.toggle("faulty", Boolean(fault));
    message.role = isAlert ? "alert" : null;
    message.textContent = fault && (message.dataset[fault] ?? page.querySelector("[data-required]").dataset.required);
    message.hidden = !fault;
  }

  // Mark what is wrong with the answers in this part of the page, and return the first such question.
  function firstFault(within) {
    const answers = read();
    let first = null;
    for (const question of asked.filter((own) => within.contains(boxOf(own)))) {
      const fault = faultIn(question, answers);
      mark(question, fault, fault && !first);
      if (fault) first ||= boxOf(question);
    }
    return first;
  }

  // "None of these" and "Prefer not to say" clear the other boxes, which in turn clear them.
  function clearContradictions(box) {
    const question = asked.find((own) => own.instead && [own.name, own.instead].includes(box.name));
    if (!question || !box.checked) return;
    const isAlone = (own) => own.name === question.instead || question.alone.includes(own.value);
    for (const other of [question.name, question.instead].flatMap(inputs)) {
      if (other !== box && (isAlone(box) || isAlone(other))) other.checked = false;
    }
  }

  // A mark goes as soon as its mistake is mended. New ones wait until the respondent moves on.
  page.addEventListener("input", (event) => {
    clearContradictions(event.target);
    const answers = read();
    for (const question of asked) if (!faultIn(question, answers)) mark(question, "");
  });
  page.querySelectorAll(".search").forEach(addSearch);
  read();
  return { questions, inputs, read, firstFault, hasAnything };
}
