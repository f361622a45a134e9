// The server keeps no file, and a page that is loaded anew forgets which one was chosen.
// So the form is sent from here, and only what follows the file's field is replaced.
const form = document.getElementById("upload");
const progress = document.getElementById("progress");
const signedOut = "You are no longer signed in. Reload this page, and then choose the file again.";
let pending;

function showParameters() {
  const needed = form.elements.design?.selectedOptions[0].dataset.parameters.split(" ") ?? [];
  for (const part of form.querySelectorAll("[data-parameter]")) {
    part.hidden = !needed.includes(part.dataset.parameter);
    part.querySelector("input").disabled = part.hidden;
  }
  document.getElementById("values-hint")?.toggleAttribute("hidden", !needed[0]);
}

function fail(message) {
  progress.textContent = message;
  progress.scrollIntoView({ block: "nearest" });
}

// Say why some other page came back. The sign-in page comes with 200, and a stale form with 400.
function reason(status) {
  if (status === 200 || status === 400) return signedOut;
  if (status === 413) return "The server would not take a file of this size. Reload this page to see whether you are still signed in.";
  return "The server could not read the file just now. Try again in a moment.";
}

function show({ responseText, status }) {
  const page = new DOMParser().parseFromString(responseText, "text/html");
  if (!page.getElementById("outcome")) return fail(reason(status));
  for (const id of ["choices", "outcome"]) {
    document.getElementById(id).replaceWith(page.getElementById(id));
  }
  progress.textContent = "";
  showParameters();
  const outcome = document.getElementById("outcome");
  (outcome.children.length ? outcome : (form.elements.sheet ?? form.elements.answer)).focus();
}

// A result must not stand beside choices that it did not come from. A refusal stays, to be followed.
function dropResult() {
  document.getElementById("result")?.remove();
  if (pending?.action !== "analyse") return;
  pending.request.abort();
  progress.textContent = "";
}

function send(action, button) {
  pending?.request.abort();
  progress.textContent = "";
  const file = form.elements.file.files[0];
  document.getElementById("outcome").replaceChildren();
  if (!file) return;
  if (file.size > form.dataset.limit * 2 ** 20) {
    return fail(`This file is over the limit of ${form.dataset.limit} MiB.`);
  }
  const data = new FormData(form);
  if (button) data.append(button.name, button.value);
  data.set("action", action);
  const request = new XMLHttpRequest();
  pending = { request, action };
  request.upload.onprogress = ({ loaded, total }) => {
    progress.textContent = loaded < total ? `Sending: ${Math.floor((100 * loaded) / total)}%` : "Reading…";
  };
  request.onload = () => show(request);
  request.onerror = () => fail("The file could not be sent. If you have changed it, choose it again.");
  request.open("POST", location.pathname);
  request.send(data);
}

form.addEventListener("input", dropResult);
form.addEventListener("change", ({ target }) => {
  if (target.name === "file" || target.name === "sheet") send("columns");
  if (target.name === "design") showParameters();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = event.submitter;
  send(button?.name === "action" ? button.value : "analyse", button);
});
document.getElementById("again").hidden = true;
showParameters();
