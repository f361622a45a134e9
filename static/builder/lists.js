// The lists of a question's options and of a grid's rows: one box for each, which takes a paste of many.
"use strict";

const lineId = (name, position, language = "") => `${name}-${position}${language && `-${language}`}`;

function onPasteOfLines(box, take) {
  box.onpaste = (event) => {
    const text = event.clipboardData.getData("text/plain").trim();
    const lines = text.split(/[\r\n\v\f\x85\u2028\u2029]+/).map((line) => line.replace(/\t/g, " ").trim()).filter(Boolean);
    if (lines.length < 2) return;
    event.preventDefault();
    take(lines);
  };
}

// `list` has: name, noun, items, field, make, hasRoomFor, and optionally extra.
function addLines(list, position, lines) {
  if (!list.hasRoomFor(lines.length)) return;
  change(() => {
    for (const [n, line] of lines.entries()) list.items.splice(position + n, 0, list.make(line));
  });
  byId(lineId(list.name, position + lines.length - 1)).focus();
}

// The first line goes where the caret is if the box is empty or all selected. The others follow it.
function pasteLines(list, position, box, lines) {
  const replaces = box.selectionEnd - box.selectionStart === box.value.length;
  if (!replaces) return addLines(list, position + 1, lines);
  if (!list.hasRoomFor(lines.length - Boolean(box.value.trim()))) return;
  change(() => {
    list.items[position][list.field] = lines[0];
    for (let n = 1; n < lines.length; n++) {
      if (list.items[position + n]?.[list.field] === "") list.items[position + n][list.field] = lines[n];
      else list.items.splice(position + n, 0, list.make(lines[n]));
    }
  });
  byId(lineId(list.name, position + lines.length - 1)).focus();
  speak(`Pasted ${counted(lines.length, list.noun)}.`);
}

function pasteTranslations(list, position, lines) {
  const items = list.items.slice(position);
  if (lines.length > items.length) {
    return notify(`You pasted ${lines.length} lines, but there is room for ${items.length} from here down. Nothing was changed.`);
  }
  change(() => lines.forEach((line, n) => translate(items[n], list.field, line)));
}

function removeLine(list, position) {
  const item = list.items[position];
  const text = item[list.field].trim();
  deleting(text ? `“${shortened(text, 60)}”` : `the ${list.noun}`, () => {
    if (list.items.length === 1) list.items.push(list.make(""));
    list.items.splice(position, 1);
    return [item.key];
  });
  byId(lineId(list.name, Math.min(position, list.items.length - 1))).focus();
}

function moveLine(list, from, target) {
  if (target < 0 || target > list.items.length) return speak("It cannot move further.");
  change(() => moveItems(list.items, from, 1, target));
  speak(`Moved to place ${target > from ? target : target + 1} of ${list.items.length}.`);
}

function line(list, item, position) {
  const label = `${list.noun} ${position + 1}`;
  const attributes = { id: lineId(list.name, position), "aria-label": capitalised(label), lang: work.language, rows: 1 };
  const box = textBox(item[list.field], (typed) => (item[list.field] = typed), attributes);
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (list.items[position + 1]?.[list.field] === "") byId(lineId(list.name, position + 1)).focus();
    else addLines(list, position + 1, [""]);
  };
  onPasteOfLines(box, (lines) => pasteLines(list, position, box, lines));
  const boxes = [box];
  if (translation) {
    const language = languageName(translation);
    const own = { id: lineId(list.name, position, translation), "aria-label": `${capitalised(label)} in ${language}`, placeholder: language, lang: translation, rows: 1 };
    boxes.push(textBox(translated(item, list.field), (typed) => translate(item, list.field, typed), own));
    onPasteOfLines(boxes[1], (lines) => pasteTranslations(list, position, lines));
  }
  const step = (by) => moveLine(list, position, position + (by < 0 ? -1 : 2));
  return element("li", {},
    handle(item.key, label, step, (target) => moveLine(list, position, target)),
    element("div", { class: "pair" }, boxes),
    list.extra?.(item, label),
    button("×", (event) => event.detail < 2 && removeLine(list, position), { class: "icon", "aria-label": `Delete ${label}` }));
}

function lineList(list, legend, help, ...tools) {
  return group(list.name, legend, hint(help),
    element("ol", { class: "lines" }, list.items.map((item, position) => line(list, item, position))),
    buttonRow(button(`Add ${list.noun === "row" ? "a" : "an"} ${list.noun}`, () => addLines(list, list.items.length, [""])), tools));
}

const PASTING = "You can paste many at once, one on each line.";

function optionList(entry) {
  const { assigned, ordered, labels } = typeOf(entry);
  const hasRoomFor = (more) => hasRoom(entry.options.filter((own) => own.label).length + more, limits.options, "options");
  const list = { name: "options", noun: assigned ? "arm" : "option", items: entry.options, field: "label", make: newOption, hasRoomFor };
  if (assigned) return lineList(list, ...labels.options);
  const help = `${PASTING} Each extra option widens a randomized question's margins.`;
  return lineList(list, "Options", help, ordered && scaleMenu(entry));
}

function rowList(grid) {
  const make = (text) => {
    const { randomized, stored, optional, match, conditions } = structuredClone(grid.rows.at(-1));
    return newPart("question", { text, randomized, stored, optional, ...(shareConditions(grid.rows) && { match, conditions }) });
  };
  const hasRoomFor = (more) => hasRoom(allQuestions().length + more, limits.questions, "questions");
  const extra = (row, label) => button("…", () => select(row.key), { class: "icon", "aria-label": `Settings of ${label}` });
  const list = { name: "rows", noun: "row", items: grid.rows, field: "text", make, hasRoomFor, extra };
  return lineList(list, "Rows", `Each row is a question of its own. ${PASTING}`);
}
