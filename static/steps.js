// Moving from the welcome through the sections, and sending. The answers stay in this one page, so a
// failed request loses nothing. The browser's history gets one entry for all the sections, because
// their number could show an answer.
"use strict";

(() => {
  const byId = (id) => document.getElementById(id);
  const welcome = byId("welcome"), { edition } = document.body.dataset;
  let page, form, sections, current, level, request, isWaiting, isLeaving, movedAt;

  // From the first try until the last page, the tab keeps the submission's id and its invitation, and
  // nothing else. So a response whose reply was lost is counted once, even after a reload.
  const invitation = document.querySelector("[name=invitation]")?.value ?? "";
  function kept(method, id) {
    try { return edition && sessionStorage[method](edition, `${id} ${invitation}`); } catch { return null; }
  }

  function leave(url) {
    isLeaving = true;
    for (const input of page?.querySelectorAll("fieldset input") ?? []) input[input.type === "text" ? "value" : "checked"] = "";
    location.replace(url);
  }

  function tell(within, outcome) {
    isWaiting = outcome === "waiting";
    for (const note of within.querySelectorAll("[data-outcome]")) {
      note.hidden = note.dataset.outcome !== outcome;
      if (!note.hidden) note.scrollIntoView({ block: "center" });
    }
  }

  const post = (url, body, headers) => fetch(url, {
    method: "POST", body, headers, credentials: edition ? "omit" : "same-origin",
    signal: AbortSignal.timeout?.(30000 + (`${body}`.length >> 2)), // Allow for 4 KB a second.
  });

  const before = () => sections.slice(0, sections.indexOf(current)).filter(form.hasAnything).pop();
  const after = () => sections.slice(sections.indexOf(current) + 1).find(form.hasAnything);

  function showButtons() {
    byId("next").hidden = !after();
    byId("send").hidden = byId("last-words").hidden = Boolean(after());
    byId("back").hidden = !before() && !welcome;
  }

  // Show one section, or with null the welcome.
  function show(section) {
    for (const own of document.querySelectorAll(".first")) own.hidden = Boolean(section);
    document.body.classList.toggle("asking", Boolean(section));
    page.hidden = !section;
    if (section) {
      current = section;
      for (const own of sections) own.hidden = own !== section;
      showButtons();
    }
    movedAt = performance.now();
    if (self === top || document.hasFocus()) (section ? section.querySelector("h2") ?? page : welcome).focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  function passes(section) {
    const fault = form.firstFault(section);
    if (fault && section !== current) show(section);
    fault?.querySelector("input").focus({ preventScroll: true });
    fault?.scrollIntoView();
    return !fault;
  }

  // Encryption does not hide a length, so every submission is padded to the same one.
  function makeRequest() {
    if (byId("on-device")) {
      const config = JSON.parse(byId("on-device").dataset.config);
      const body = dpsurvey.submission(form, form.read(), config);
      return { ...config, id: config.submission.submission_id, body, headers: { "Content-Type": "application/json" } };
    }
    const own = page.querySelector("form"), body = new URLSearchParams(new FormData(own));
    body.set("padding", "");
    body.set("padding", "".padEnd(own.dataset.length - `${body}`.length, "x"));
    return { url: own.action, id: body.get("submission_id"), body };
  }

  // A form with a mistake is not sent at all, because a refusal could show that a follow-up applied.
  // After the first try the answers are fixed, since that try may have been counted.
  async function send() {
    if (isWaiting || (!request && !sections.every(passes))) return;
    request ??= makeRequest();
    for (const input of document.querySelectorAll("fieldset input")) input.disabled = true;
    if (request.previewEnd) return leave(request.previewEnd);
    kept("setItem", request.id);
    tell(page, "waiting");
    const reply = await post(request.url, request.body, request.headers);
    const next = reply.redirected ? reply.url : reply.ok ? (await reply.json()).next : reply.headers.get("Location");
    if (next) {
      const url = new URL(next, location);
      if (request.language) url.searchParams.set("lang", request.language);
      return leave(url);
    }
    const mayPass = reply.status >= 500 || [408, 429].includes(reply.status);
    tell(page, mayPass ? "retry" : [404, 409].includes(reply.status) ? "closed" : "refused");
  }

  function startAsking() {
    page = byId("asking");
    if (byId("on-device")) {
      if (typeof dpsurvey === "undefined") return;
      byId("needs-script").hidden = true;
      byId("all-questions").disabled = false;
    }
    form = questionnaire(page);
    sections = [...page.querySelectorAll(".step")];
    page.classList.toggle("scripted", !page.dataset.at);
    page.addEventListener("input", showButtons);
    page.querySelector("form")?.addEventListener("submit", (event) => event.preventDefault());
    byId("send").addEventListener("click", () => send().catch(() => tell(page, "retry")));
    byId("next").addEventListener("click", () => (page.dataset.at || passes(current)) && show(after()));
    byId("back").addEventListener("click", () => (before() || self !== top ? show(before()) : history.back()));
  }

  function enter() {
    if (self === top && !history.state) history.pushState("asking", "");
    show(sections[0]);
  }

  async function agree() {
    if (isWaiting) return;
    const sent = new URLSearchParams(new FormData(welcome));
    if (request || (form && sent.get("level") === level)) return enter();
    if (!sent.get("level")) return tell(welcome, "level"), welcome.querySelector("fieldset input").focus();
    sent.set("scripted", "1");
    tell(welcome, "waiting");
    const reply = await post(welcome.action, sent);
    if (reply.redirected) return leave(reply.url);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("asking");
    if (!fresh) return reply.status >= 500 ? tell(welcome, "retry") : location.reload();
    tell(welcome, "");
    if (new FormData(welcome).get("level") !== sent.get("level")) return agree(); // It was changed meanwhile.
    // Somebody who has come back to change their level keeps their answers.
    const earlier = page?.querySelectorAll("fieldset input") ?? [];
    page?.remove();
    welcome.after(fresh);
    fresh.querySelectorAll("fieldset input").forEach((input, n) => {
      if (earlier[n]) input[input.type === "text" ? "value" : "checked"] = earlier[n][input.type === "text" ? "value" : "checked"];
    });
    level = sent.get("level");
    startAsking();
    enter();
  }

  // Many levels become a slider. Its first stop is "not chosen", so none is preselected.
  function addSlider(slider) {
    const radios = [...welcome.elements.level];
    const choose = () => {
      radios.forEach((radio, n) => (radio.checked = n + 1 === +slider.value));
      slider.ariaValueText = radios[slider.value - 1]?.parentElement.textContent.trim() ?? slider.dataset.unset;
    };
    slider.value = radios.findIndex((radio) => radio.checked) + 1;
    slider.addEventListener("input", choose);
    choose();
    slider.parentElement.hidden = false;
    slider.closest("fieldset").classList.add("sliding");
  }

  // The browser's Back goes to the section before, and from the first section to the welcome.
  addEventListener("popstate", () => {
    if (!form || !welcome) return;
    // Forward from the welcome is the same as its button, as the level may have been changed.
    if (history.state) return page.hidden && welcome.requestSubmit();
    if (page.hidden || !before()) return show(null);
    show(before());
    history.forward();
  });
  addEventListener("beforeunload", (event) => {
    const isBegun = [...page?.querySelectorAll("fieldset input") ?? []].some((own) => own.checked || (own.type === "text" && own.value));
    if (edition && isBegun && !isLeaving) event.preventDefault();
  });
  // A page brought back from the browser's memory would still show what was chosen on it.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  // The second half of a double click must not press what has taken the button's place.
  addEventListener("click", (event) => {
    if (event.detail > 1 && performance.now() - movedAt < 600) event.preventDefault(), event.stopPropagation();
  }, true);
  byId("exit").addEventListener("click", (event) => {
    event.preventDefault();
    document.body.hidden = true;
    leave("about:blank");
  });

  if (self !== top) byId("previewing")?.remove();
  if (byId("finished")) kept("removeItem");
  if (typeof questionnaire === "undefined") return;
  history.scrollRestoration = "manual";
  history.replaceState(null, ""); // This also stops a reload from posting a form again.
  if (byId("asking")) {
    startAsking();
    const { at } = page.dataset;
    const target = ["question", "grid", "note", "section"].map((kind) => at && byId(`${kind}-${at}`)).find(Boolean);
    if (form) show((target ?? page.querySelector(".faulty"))?.closest(".step") ?? sections[0]);
    if (target && !target.matches(".step")) scrollTo(0, target.getBoundingClientRect().top - 60);
  }
  if (!welcome) return;
  const [earlierId, earlierInvitation] = kept("getItem")?.split(" ") ?? [];
  if (earlierInvitation === invitation) welcome.elements.submission_id.value = earlierId;
  if (byId("slider")) addSlider(byId("slider"));
  welcome.addEventListener("input", () => isWaiting || tell(welcome, ""));
  if ("onDevice" in welcome.dataset && typeof dpsurvey === "undefined") return;
  welcome.addEventListener("submit", (event) => {
    event.preventDefault();
    agree().catch(() => tell(welcome, "retry"));
  });
})();
