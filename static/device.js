// Randomized response in the browser. True answers to randomized questions are read, replaced
// by reports, and never sent. Nothing is sent for a question that is not stored. The inputs belong
// to no <form>, so without this script the page can send nothing at all.
"use strict";

const dpsurvey = (() => {
  const RANGE = 2 ** 48;

  function draw() {
    const [high, low] = crypto.getRandomValues(new Uint32Array(2));
    return (high & 0xffff) * 2 ** 32 + low;
  }

  // Each other outcome takes `slot` of the draws. Rounding it up, with two to spare for the
  // error of Math.exp, keeps the real ratio under e^epsilon.
  function randomize(truth, outcomes, epsilon) {
    if (!(truth >= 0 && truth < outcomes && epsilon > 0 && epsilon <= 10)) throw new RangeError();
    const slot = Math.ceil(RANGE / (Math.exp(epsilon) + outcomes - 1)) + 2;
    const step = Math.floor(draw() / slot) + 1;
    return step < outcomes ? (truth + step) % outcomes : truth;
  }

  // Return true with a chance of exactly position / span. Draws that would favour some values are redone.
  function roundAtRandom(position, span) {
    let number;
    do number = draw(); while (number >= RANGE - (RANGE % span));
    return number % span < position;
  }

  return { randomize, roundAtRandom };
})();

(() => {
  const page = document.getElementById("on-device");
  if (!page) return;
  const config = JSON.parse(page.dataset.config);
  const button = document.getElementById("send");
  const INVALID = Symbol();
  // The reports are drawn only once. A second draw would tell the server more about the same answers.
  let body = null;

  const inputs = (name) => [...document.getElementsByName(name)];
  const ticked = (name) => inputs(name).filter((i) => i.checked).map((i) => i.value);

  // An answer is a number within `bounds`, some of the `boxes`, or else one choice.
  function answerTo(question) {
    const name = `q.${question.id}`;
    if (question.bounds) {
      const typed = inputs(name)[0].value.normalize("NFKC").trim();
      if (!typed) return null;
      const number = /^-?\d{1,12}([.,]\d{1,2})?$/.test(typed) ? +typed.replace(",", ".") : NaN;
      return number >= question.bounds.low && number <= question.bounds.high ? number : INVALID;
    }
    const chosen = ticked(name);
    if (!question.boxes) return chosen[0] || null;
    const instead = ticked(`instead.${question.id}`);
    if (instead.length + Math.sign(chosen.length) > 1) return INVALID;
    return chosen.length || instead[0] === "none" ? chosen : null;
  }

  // Add up the points of the true answers. A source with no answer gives none.
  function workedOut({ points, threshold }, answers) {
    let sum = 0;
    for (const [source, own] of Object.entries(points)) {
      const given = [answers.get(source)].flat();
      sum += Math.max(0, ...Object.entries(own).map(([option, n]) => (given.includes(option) ? n : 0)));
    }
    return threshold ? (sum >= threshold ? "yes" : "no") : sum;
  }

  // Return a Map from each question that applies to its answer.
  function readAnswers() {
    const answers = new Map();
    for (const question of config.questions) {
      const rule = question.show_if;
      if (!rule || [answers.get(rule.question)].flat().some((a) => rule.answers.includes(a))) {
        answers.set(question.id, question.points ? workedOut(question, answers) : answerTo(question));
      }
    }
    return answers;
  }

  function showFaults(answers) {
    let first = null;
    for (const question of config.questions.filter((q) => !q.points)) {
      const answer = answers.get(question.id);
      const fault = answer === INVALID ? "invalid" : answer === null && !question.optional ? "required" : "";
      const box = document.getElementById(`question-${question.id}`);
      box.classList.toggle("faulty", Boolean(fault));
      const message = box.querySelector(".fault");
      message.textContent = fault && message.dataset[fault];
      message.hidden = !fault;
      if (fault) first ||= box;
    }
    first?.querySelector("input").focus();
    return Boolean(first);
  }

  function reportOn(question, answers) {
    const answer = answers.has(question.id) ? answers.get(question.id) : "not_asked";
    if (!question.randomized) return answer;
    const { values } = question;
    const silent = question.silences.includes(answer);
    const report = (truth) => values[dpsurvey.randomize(values.indexOf(truth), values.length, config.epsilon)];
    if (question.boxes) {
      const truth = (option) => (silent ? answer : answer.includes(option) ? "yes" : "no");
      return Object.fromEntries(question.boxes.map((box) => [box, report(truth(box))]));
    }
    if (question.bounds) {
      const steps = (number) => Math.round((number - question.bounds.low) * 100);
      const bound = () => (dpsurvey.roundAtRandom(steps(answer), steps(question.bounds.high)) ? "high" : "low");
      return report(silent ? answer : bound());
    }
    return report(answer);
  }

  function tell(what) {
    for (const note of page.querySelectorAll("[data-outcome]")) note.hidden = note.dataset.outcome !== what;
  }

  async function send() {
    if (!body) {
      const answers = readAnswers();
      if (showFaults(answers)) return;
      const stored = config.questions.filter((q) => q.stored);
      const reports = Object.fromEntries(stored.map((q) => [q.id, reportOn(q, answers)]));
      body = JSON.stringify({ ...config.submission, reports });
      for (const input of page.querySelectorAll("input")) input.disabled = true;
    }
    tell("");
    let next = config.previewEnd;
    if (!next) {
      const response = await fetch(config.url, {
        method: "POST", body, headers: { "Content-Type": "application/json" },
        credentials: "omit", referrerPolicy: "no-referrer", signal: AbortSignal.timeout?.(30000),
      });
      if (!response.ok) return tell({ 403: "uninvited", 404: "closed", 409: "closed" }[response.status] || "retry");
      next = (await response.json()).next;
    }
    for (const input of page.querySelectorAll("input")) input[input.type === "text" ? "value" : "checked"] = "";
    location.replace(next);
  }

  button.addEventListener("click", () => send().catch(() => tell("retry")));
  document.getElementById("needs-script").hidden = true;
  document.getElementById("all-questions").disabled = false;
  button.disabled = false;
})();
