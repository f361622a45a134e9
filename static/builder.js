// Show the settings of each question's type, and ask before leaving with changes that are not saved.
"use strict";

const builder = document.getElementById("builder");
let unsaved = "unsaved" in builder.dataset;
builder.addEventListener("input", () => (unsaved = true));
builder.addEventListener("submit", () => (unsaved = false));
function showSettings() {
  for (const setting of builder.querySelectorAll("[data-types]")) {
    const type = setting.closest(".editing").querySelector(".kind").value;
    setting.classList.toggle("unused", !setting.dataset.types.split(" ").includes(type));
  }
}
// Going back restores the chosen types without a change event.
for (const event of ["change", "pageshow"]) addEventListener(event, showSettings);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
