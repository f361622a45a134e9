// The server keeps no file, and a page that is loaded anew forgets which one was chosen.
// So the form is sent from here, and only what follows the file's field is replaced.
const form = document.getElementById("upload");
const progress = document.getElementById("progress");
let pending;

function showParameters() {
  const needed = form.elements.design?.selectedOptions[0].dataset.parameters.split(" ") ?? [];
  for (const part of form.querySelectorAll("[data-parameter]")) {
    part.hidden = !needed.includes(part.dataset.parameter);
    part.querySelector("input").disabled = part.hidden;
  }
}

function show(text, action) {
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!page.getElementById("outcome")) {
    // This is some other page: the user was signed out, or the file is over the limit.
    const words = page.querySelectorAll("main h1, main > p:first-of-type");
    progress.textContent = [...words].map((part) => part.textContent).join(": ") || "That failed.";
    return;
  }
  for (const id of ["choices", "outcome"]) {
    document.getElementById(id).replaceWith(page.getElementById(id));
  }
  progress.textContent = "";
  showParameters();
  const next = action === "columns" && !page.title.startsWith("Error") ? "answer" : "outcome";
  document.getElementById(next).focus();
}

function send(action) {
  pending?.abort();
  const file = form.elements.file.files[0];
  document.getElementById("outcome").replaceChildren();
  if (!file) return;
  if (file.size > form.dataset.limit * 2 ** 20) {
    progress.textContent = `This file is over the limit of ${form.dataset.limit} MiB.`;
    progress.scrollIntoView();
    return;
  }
  const data = new FormData(form);
  data.set("action", action);
  const request = (pending = new XMLHttpRequest());
  request.upload.onprogress = ({ loaded, total }) => {
    progress.textContent = loaded < total ? `Sending: ${Math.floor((100 * loaded) / total)}%` : "Reading…";
  };
  request.onload = () => show(request.responseText, action);
  request.onerror = () => {
    progress.textContent = "The file could not be sent. If you have changed it, choose it again.";
  };
  request.open("POST", location.pathname);
  request.send(data);
}

form.addEventListener("change", ({ target }) => {
  if (target.name === "file") send("columns");
  if (target.name === "design") showParameters();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.submitter?.value ?? "analyse");
});
document.getElementById("again").hidden = true;
showParameters();
