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

// Draw the reports, and return the body of the submission. The caller must do this only once,
// because a second draw would tell the server more about the same answers.
dpsurvey.submission = ({ questions, inputs }, answers, config) => {
  function reportOn(question) {
    const answer = answers.has(question.id) ? answers.get(question.id) : "not_asked";
    const { values } = question;
    if (!values) return answer; // The question is plain.
    const silent = answer === null || answer === "not_asked";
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

  const reports = Object.fromEntries(questions.filter((q) => q.stored).map((q) => [q.id, reportOn(q)]));
  const body = JSON.stringify({ ...config.submission, reports: { ...config.settled, ...reports } });
  // Encryption does not hide a length, so every submission is padded to the same one.
  return body + "".padEnd(config.length - new Blob([body]).size);
};
