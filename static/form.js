// Conveniences for the respondent's pages, which also work without them. This sends nothing.
"use strict";

// A page brought back from the browser's memory would still show what was chosen on it.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Apply the skip logic. Follow-ups come after what they depend on, so one pass is enough.
function showWhatApplies() {
  for (const box of document.querySelectorAll("[data-show-if]")) {
    const rule = JSON.parse(box.dataset.showIf);
    const control = document.getElementById(`question-${rule.question}`);
    const given = [...document.getElementsByName(`q.${rule.question}`)].filter((i) => i.checked);
    box.hidden = control.hidden || !given.some((input) => rule.answers.includes(input.value));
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
