// Conveniences for the respondent's pages, which also work without them. This sends nothing.
"use strict";

// A page brought back from the browser's memory would still show what was chosen on it.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Apply the skip logic. Questions come after what they depend on, so one pass is enough.
function showWhatApplies() {
  const answers = new Map();
  for (const box of document.querySelectorAll("[id^=question-]")) {
    const id = box.id.slice("question-".length);
    const { showIf, combined } = box.dataset;
    const rule = showIf && JSON.parse(showIf);
    if (rule) box.hidden = !answers.get(rule.question).some((given) => rule.answers.includes(given));
    let given = [...box.querySelectorAll("[name^='q.']:checked")].map((input) => input.value);
    if (combined) {
      const { points, threshold } = JSON.parse(combined);
      const of = ([source, own]) => Object.entries(own).filter(([option]) => answers.get(source).includes(option));
      given = [Object.entries(points).flatMap(of).reduce((sum, [, n]) => sum + n, 0) >= threshold ? "yes" : "no"];
    }
    answers.set(id, box.hidden ? [] : given);
  }
}
addEventListener("change", showWhatApplies);
showWhatApplies();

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
