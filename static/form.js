// Skip logic, checks, padding and the slider for the respondent's pages. This sends nothing.
"use strict";

// A page brought back from the browser's memory would still show what was chosen on it.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Reading and checking the answers. A page with no questions has no rules.
const questionnaire = (() => {
  const questions = JSON.parse(document.querySelector("[data-rules]")?.dataset.rules ?? "[]");
  const asked = questions.filter((question) => !question.points);
  const INVALID = Symbol();
  const boxOf = (question) => document.getElementById(`question-${question.id}`);
  const inputs = (name) => [...document.getElementsByName(name)];
  const ticked = (name) => inputs(name).filter((i) => i.checked).map((i) => i.value);

  // An answer is a number within `bounds`, a list of boxes, or else one choice.
  function answerTo(question) {
    if (question.bounds) {
      const typed = inputs(question.name)[0].value.normalize("NFKC").trim();
      if (!typed) return null;
      const number = /^-?\d{1,12}([.,]\d{1,2})?$/.test(typed) ? +typed.replace(",", ".") : NaN;
      return number >= question.bounds.low && number <= question.bounds.high ? number : INVALID;
    }
    const chosen = ticked(question.name);
    if (!question.instead) return chosen[0] === question.skip ? null : (chosen[0] ?? null);
    const instead = ticked(question.instead);
    if (instead.length + Math.sign(chosen.length) > 1) return INVALID;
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

  // Return a Map from each question that applies to its answer, and hide the other questions.
  // Questions come after what they depend on, so one pass is enough.
  function read() {
    const answers = new Map();
    for (const question of questions) {
      const holds = ([id, ...wanted]) => [answers.get(id)].flat().some((a) => wanted.includes(a));
      if ((question.show_if ?? []).every((clause) => clause.some(holds))) {
        answers.set(question.id, question.points ? workedOut(question, answers) : answerTo(question));
      }
      boxOf(question).hidden = !answers.has(question.id);
    }
    return answers;
  }

  function faultIn(question, answers) {
    const answer = answers.get(question.id);
    return answer === INVALID ? "invalid" : answer === null && !question.optional ? "required" : "";
  }

  // Only one message is an alert, or a screen reader would read them all out at once.
  function mark(question, fault, isAlert) {
    const box = boxOf(question);
    box.classList.toggle("faulty", Boolean(fault));
    const message = box.querySelector(".fault");
    message.role = isAlert ? "alert" : null;
    message.textContent = fault && message.dataset[fault];
    message.hidden = !fault;
  }

  // Return the answers, or mark what is wrong with them and return null.
  function checked() {
    const answers = read();
    let first = null;
    for (const question of asked) {
      const fault = faultIn(question, answers);
      mark(question, fault, fault && !first);
      if (fault) first ||= boxOf(question);
    }
    first?.querySelector("input").focus({ preventScroll: true });
    first?.scrollIntoView();
    return first ? null : answers;
  }

  // A mark goes as soon as its mistake is mended. New ones wait until the form is sent.
  function update() {
    const answers = read();
    for (const question of asked) if (!faultIn(question, answers)) mark(question, "");
  }

  addEventListener("input", update);
  read();
  return { questions, inputs, checked };
})();

// Encryption does not hide a length, so every submission is padded to the same one. A form with a
// mistake is not sent at all, because a refusal could show that a follow-up applied.
document.querySelector("form[data-length]")?.addEventListener("submit", (event) => {
  if (!questionnaire.checked()) return event.preventDefault();
  const form = event.target;
  form.elements.padding.value = "";
  const length = new URLSearchParams(new FormData(form)).toString().length;
  form.elements.padding.value = "".padEnd(form.dataset.length - length, "x");
});

// Many levels become a slider. Its first stop is "not chosen", so none is preselected.
const slider = document.getElementById("slider");
if (slider) {
  const radios = [...document.getElementsByName("level")];
  const choose = () => {
    radios.forEach((radio, n) => (radio.checked = n + 1 === +slider.value));
    slider.setAttribute("aria-valuetext", radios[slider.value - 1]?.dataset.spoken || slider.dataset.unset);
  };
  slider.value = radios.findIndex((radio) => radio.checked) + 1;
  slider.addEventListener("input", choose);
  choose();
  slider.parentElement.hidden = false;
  slider.closest("fieldset").classList.add("sliding");
}
