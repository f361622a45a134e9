// For an organiser's page that came as the reply to a form. The browser may not cache it, so Back
// would end at the browser's own error. Its place in the history is given to an ordinary page.
const { hasAddress, isRefusal, home } = document.getElementById("posted").dataset;
const cameFrom = document.referrer.startsWith(`${location.origin}/`) ? document.referrer : home;
const ordinary = hasAddress ? location.href : cameFrom;
const giveWay = () => history.replaceState(null, "", ordinary);

for (const form of document.querySelectorAll("form:not([action])")) form.setAttribute("action", location.href);

// Other replies give way only when they are left, so that a reload still shows them.
if (isRefusal) giveWay();

// The file of a form marked `data-only-chance` cannot be had once this page is gone.
let isFileWaiting = Boolean(document.querySelector("form[data-only-chance]"));
addEventListener("beforeunload", (event) => isFileWaiting && event.preventDefault());
addEventListener("submit", ({ target }) => {
  if (target.matches("[data-only-chance]")) isFileWaiting = false;
  else if (!isFileWaiting) giveWay();
});
addEventListener("click", ({ target }) => {
  if (!isFileWaiting && target.closest("a:not([href^='#'], [download])")) giveWay();
});
