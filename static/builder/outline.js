// The outline: one short line for each entry, with its number and what needs attention.
"use strict";

const keysIn = (entry) => [entry, ...entry.rows].map((part) => part.key);

function lacksTranslation(holder, fields) {
  return translation !== "" && fields.some((field) => holder[field].trim() && !translated(holder, field).trim());
}

function entryLacksTranslation(entry) {
  const options = types[entry.type]?.hasOptions ? entry.options : [];
  return [entry, ...entry.rows].some((part) => lacksTranslation(part, ["text", "help"])) || options.some((own) => lacksTranslation(own, ["label"]));
}

function traitsOf(entry) {
  if (types[entry.type]?.assigned) return [`${choicesOf(entry).length} random arms`, entryLacksTranslation(entry) && "to translate"];
  const conditions = [entry, ...entry.rows].flatMap((part) => part.conditions);
  const inArms = conditions.length > 0 && shareConditions(entry.kind === "grid" ? entry.rows : [entry]) && armsOf(entry.rows[0] ?? entry);
  const questions = questionsIn(entry);
  const protections = new Set(questions.map(protectionOf));
  return [
    entry.kind === "grid" && `grid of ${questions.length}`,
    entry.kind === "note" && "note",
    types[entry.type]?.combined && "combined",
    protections.has("plain") && (protections.size > 1 ? "partly plain" : "plain"),
    protections.has("unstored") && (protections.size > 1 ? "partly not stored" : "not stored"),
    inArms?.length > 0 && `only in ${inArms.map((own) => shortened(own.label, 24)).join(", ")}`,
    conditions.length > (inArms?.length ?? 0) * (entry.rows.length || 1) && "skip logic",
    entryLacksTranslation(entry) && "to translate",
  ];
}

function outlineButton(keys, number, text, traits) {
  const faults = state.faults.filter((fault) => keys.includes(fault.entry));
  const said = traits.filter(Boolean).join(" · ");
  const attributes = { type: "button", class: "entry", id: `entry-${keys[0]}`, "aria-current": keys.includes(selected) && "true" };
  return element("button", { ...attributes, onclick: () => select(keys[0]) },
    number && element("span", { class: "number" }, `${number} `),
    element("span", { class: "about" },
      element("span", { class: "text", dir: "auto" }, text),
      said && element("span", { class: "traits" }, ` ${said}`),
      faults.length > 0 && element("span", { class: "fault" }, ` ${faults[0].message}`)));
}

function settingLine(name, ...traits) {
  return element("li", {}, outlineButton([name], "", SETTINGS[name], traits));
}

function entryLines() {
  let before = 0;
  return work.entries.map((entry) => {
    const count = questionsIn(entry).length;
    const number = count > 1 ? `${before + 1}–${before + count}` : count ? `${before + 1}` : "";
    const text = shortened(entry.text.trim(), 120) || `New ${entry.kind}`;
    const grip = handle(entry.key, shortened(text, 60), (by) => stepEntry(entry, by), (target) => moveEntry(entry, target));
    before += count;
    return element("li", { class: `is-${entry.kind}` }, grip, outlineButton(keysIn(entry), number, text, traitsOf(entry)));
  });
}

// Change the buttons in place. That is quick, and does not break off a click or a drag on one.
function patchButtons(drawn, wanted) {
  const fresh = wanted.querySelectorAll("button");
  drawn.querySelectorAll("button").forEach((old, position) => {
    if (old.isEqualNode(fresh[position])) return;
    old.ariaLabel = fresh[position].ariaLabel;
    old.ariaCurrent = fresh[position].ariaCurrent;
    old.replaceChildren(...fresh[position].childNodes);
  });
}

let drawnEntries = null;

function drawOutline() {
  const untranslated = (...fields) => lacksTranslation(work, fields) && "to translate";
  const lists = [
    element("ul", {}, settingLine("welcome", untranslated("title", "description"))),
    work.entries.length ? element("ol", {}, entryLines()) : element("p", { class: "soft" }, "No questions yet. Add the first one below."),
    element("ul", {},
      settingLine("ending", untranslated("closing_words", "support_contacts")),
      settingLine("privacy", work.sealed && "sealed", work.access === "invitation" && "by invitation"),
      settingLine("languages", ...(work.languages.length ? [work.language, ...work.languages].map(languageName) : []))),
  ];
  const pane = byId("outline-list");
  const isAsDrawn = drawnEntries?.length === work.entries.length && drawnEntries.every((entry, n) => entry === work.entries[n]);
  if (isAsDrawn) patchButtons(pane, element("div", {}, lists));
  else redraw(pane, lists);
  drawnEntries = [...work.entries];
}

function drawAdding() {
  const names = Object.keys(types);
  const adder = (label, kind, type) => button(`+ ${label}`, (event) => event.detail < 2 && addEntry(kind, type), { "aria-label": `Add ${label}` });
  const combined = names.filter((name) => types[name].combined);
  byId("adding").append(
    adder("Question", "question", names[0]),
    adder("Grid", "grid", names.find((name) => types[name].ordered && types[name].fitsGrid)),
    adder("Section", "section"),
    adder("Note", "note"),
    ...names.filter((name) => types[name].assigned).map((name) => adder(types[name].name, "question", name)),
    ...combined.map((name) => adder(capitalised(types[name].name.replace("Combined: ", "")), "question", name)));
}
