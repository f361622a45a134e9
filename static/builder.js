// Ask before leaving the builder with changes that are not saved.
"use strict";

const builder = document.getElementById("builder");
let unsaved = "unsaved" in builder.dataset;
builder.addEventListener("input", () => (unsaved = true));
builder.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
