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
  const { questions, inputs, checked } = questionnaire; // from form.js
  // The reports are drawn only once. A second draw would tell the server more about the same answers.
  let body = null;

  function reportOn(question, answers) {
    const answer = answers.has(question.id) ? answers.get(question.id) : "not_asked";
    const { values } = question;
    if (!values) return answer; // The question is plain.
    const silent = question.silences.includes(answer);
    const report = (truth) => values[dpsurvey.randomize(values.indexOf(truth), values.length, config.epsilon)];
    if (question.instead) {
      const truth = (option) => (silent ? answer : answer.includes(option) ? "yes" : "no");
      return Object.fromEntries(inputs(question.name).map(({ value }) => [value, report(truth(value))]));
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
      const answers = checked();
      if (!answers) return;
      const stored = questions.filter((q) => q.stored);
      const reports = Object.fromEntries(stored.map((q) => [q.id, reportOn(q, answers)]));
      body = JSON.stringify({ ...config.submission, reports });
      // Encryption does not hide a length, so every submission is padded to the same one.
      body += "".padEnd(config.length - new Blob([body]).size);
      for (const input of page.querySelectorAll("input")) input.disabled = true;
    }
    tell("");
    let next = config.previewEnd;
    if (!next) {
      const response = await fetch(config.url, {
        method: "POST", body, headers: { "Content-Type": "application/json" },
        credentials: "omit", referrerPolicy: "no-referrer",
        signal: AbortSignal.timeout?.(30000 + (config.length >> 2)), // Allow for 4 KB a second.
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
