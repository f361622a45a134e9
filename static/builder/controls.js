// The form controls that the editors are made of. Each is tied to one field of the working copy.
// A control's id is the same each time that it is drawn, so that it keeps the focus.
"use strict";

function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else if (value !== false && value != null) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

const hint = (text) => text && element("span", { class: "hint" }, text);
const buttonRow = (...buttons) => element("div", { class: "row" }, buttons);
const columns = (...fields) => element("div", { class: "columns" }, fields);
// drawFaults writes the problems with `field` here.
const faultSlot = (field) => element("span", { class: "fault", id: `fault-${field}`, "data-fault": field, hidden: true });

function button(label, onclick, attributes = {}) {
  const id = `press-${(attributes["aria-label"] ?? label).replace(/\s/g, "-")}`;
  return element("button", { type: "button", class: "quiet small", id, onclick, ...attributes }, label);
}

function labelled(name, label, control, help) {
  control.id = `field-${name}`;
  control.setAttribute("aria-describedby", `fault-${name} help-${name}`);
  const described = element("span", { class: "hint", id: `help-${name}`, hidden: !help }, help);
  return element("div", { class: "field" }, element("label", { for: control.id }, label), control, faultSlot(name), described);
}

function group(name, legend, ...children) {
  const attributes = { class: "field", id: `field-${name}`, tabindex: -1, "aria-describedby": `fault-${name}` };
  return element("fieldset", attributes, element("legend", {}, legend), element("div", {}, faultSlot(name), children));
}

const openFolds = new Set();

function fold(summary, ...children) {
  const details = element("details", { open: openFolds.has(summary) }, element("summary", { id: `fold-${summary.replace(/\W/g, "")}` }, summary), children);
  details.firstChild.onclick = () => openFolds[details.open ? "delete" : "add"](summary);
  return details;
}

// With `whenLeft`, the value is taken when the organiser leaves the box, and not at each key.
// With `rows: 1`, the box is for one line of text, which it wraps so that all of it can be read.
function textBox(value, write, { rows, whenLeft, ...attributes } = {}) {
  const box = element(rows ? "textarea" : "input", { rows, dir: "auto", autocomplete: "off", ...attributes });
  box.value = value ?? "";
  if (rows === 1) box.onbeforeinput = (event) => !["insertLineBreak", "insertParagraph"].includes(event.inputType);
  box[whenLeft ? "onchange" : "oninput"] = () => {
    if (rows === 1 && box.value.includes("\n")) box.value = box.value.trim().replace(/\s*\n\s*/g, " ");
    change(() => write(box.value.toWellFormed?.() ?? box.value), box);
  };
  return box;
}

function textField(holder, field, label, { help, name = field, then, shown = holder[field], ...options } = {}) {
  const write = (typed) => {
    holder[field] = typed;
    then?.();
  };
  return labelled(name, label, textBox(shown, write, options), help);
}

const translated = (holder, field) => holder.words[translation]?.[field] ?? "";
const translate = (holder, field, typed) => (holder.words[translation] = { ...holder.words[translation], [field]: typed });

// A text that respondents read. While a translation is chosen, that stands beside it.
function wordsField(holder, field, label, { rows = 1, ...options } = {}) {
  const first = textField(holder, field, label, { ...options, rows, lang: work.language });
  if (!translation) return first;
  const box = textBox(translated(holder, field), (typed) => translate(holder, field, typed), { rows, lang: translation });
  const second = labelled(`${translation}.${options.name ?? field}`, `${label} in ${languageName(translation)}`, box);
  return [element("div", { class: "pair" }, first, second), first.querySelector(".hint")];
}

// `choices` is a list of [value, label].
function menu(choices, value, pick, attributes = {}) {
  const select = element("select", attributes, choices.map(([own, label]) => element("option", { value: own, selected: own === value }, label)));
  select.onchange = () => pick(select.value);
  return select;
}

function menuField(name, label, choices, value, write, help) {
  return labelled(name, label, menu(choices, value, (picked) => change(() => write(picked))), help);
}

function tick(name, label, checked, write, help) {
  const box = element("input", { type: "checkbox", id: `field-${name}`, checked: Boolean(checked) });
  box.indeterminate = checked === null;
  box.onchange = () => change(() => write(box.checked));
  return element("label", { class: "tick" }, box, element("span", { dir: "auto" }, label, hint(help)));
}

// `choices` is a list of [value, label, explanation].
function radios(name, legend, choices, value, write) {
  return group(name, legend, choices.map(([own, label, explanation]) => {
    const onchange = () => change(() => write(own));
    const radio = element("input", { type: "radio", name, id: `field-${name}-${own}`, checked: own === value, onchange });
    return element("label", { class: "option" }, radio, element("span", {}, label, hint(explanation)));
  }));
}

// Redraw inside `pane`, and give the focus and the caret back to the control that had them.
function redraw(pane, ...children) {
  const { id, selectionStart, selectionEnd } = pane.contains(document.activeElement) ? document.activeElement : {};
  const { scrollTop } = pane;
  pane.replaceChildren(...children.flat(Infinity).filter(Boolean));
  pane.scrollTop = scrollTop;
  const again = id && byId(id);
  if (!again) return id && byId("editor-title")?.focus({ preventScroll: true });
  again.focus({ preventScroll: true });
  if (selectionStart != null) again.setSelectionRange(selectionStart, selectionEnd);
}
