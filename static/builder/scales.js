// Ready-made scales, from low to high, with options parted by "|". The translations are model-made.
"use strict";

const SCALES = {
  Agreement: {
    en: "Strongly disagree|Disagree|Neutral|Agree|Strongly agree",
    es: "Muy en desacuerdo|En desacuerdo|Neutral|De acuerdo|Muy de acuerdo",
    fr: "Pas du tout d’accord|Pas d’accord|Neutre|D’accord|Tout à fait d’accord",
    zh: "非常不同意|不同意|中立|同意|非常同意",
    ar: "لا أوافق بشدة|لا أوافق|محايد|أوافق|أوافق بشدة",
  },
  "Agreement, short": {
    en: "Disagree|Neutral|Agree",
    es: "En desacuerdo|Neutral|De acuerdo",
    fr: "Pas d’accord|Neutre|D’accord",
    zh: "不同意|中立|同意",
    ar: "لا أوافق|محايد|أوافق",
  },
  Frequency: {
    en: "Never|Rarely|Sometimes|Often|Always",
    es: "Nunca|Rara vez|A veces|A menudo|Siempre",
    fr: "Jamais|Rarement|Parfois|Souvent|Toujours",
    zh: "从不|很少|有时|经常|总是",
    ar: "أبدًا|نادرًا|أحيانًا|غالبًا|دائمًا",
  },
  "How many times": {
    en: "Never|Once|More than once",
    es: "Nunca|Una vez|Más de una vez",
    fr: "Jamais|Une fois|Plus d’une fois",
    zh: "从未|一次|不止一次",
    ar: "أبدًا|مرة واحدة|أكثر من مرة",
  },
  Satisfaction: {
    en: "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
    es: "Muy insatisfecho|Insatisfecho|Neutral|Satisfecho|Muy satisfecho",
    fr: "Très insatisfait|Insatisfait|Neutre|Satisfait|Très satisfait",
    zh: "非常不满意|不满意|一般|满意|非常满意",
    ar: "غير راضٍ إطلاقًا|غير راضٍ|محايد|راضٍ|راضٍ جدًا",
  },
  Likelihood: {
    en: "Very unlikely|Unlikely|Likely|Very likely",
    es: "Muy improbable|Improbable|Probable|Muy probable",
    fr: "Très improbable|Improbable|Probable|Très probable",
    zh: "非常不可能|不太可能|可能|非常可能",
    ar: "مستبعد جدًا|مستبعد|مرجّح|مرجّح جدًا",
  },
  "How much": {
    en: "Not at all|A little|Somewhat|A lot",
    es: "Nada|Un poco|Algo|Mucho",
    fr: "Pas du tout|Un peu|Moyennement|Beaucoup",
    zh: "完全没有|有一点|有一些|非常多",
    ar: "أبدًا|قليلًا|إلى حد ما|كثيرًا",
  },
};

const scaleIn = (scale, tag) => scale[tag]?.split("|");
const labelsOfScale = (scale) => scaleIn(scale, work.language) ?? scaleIn(scale, "en");

// Translate options that are a ready-made scale, where nothing is typed. Return whether any were.
function translateScale(entry) {
  const labels = entry.options.map((option) => option.label);
  const scale = Object.values(SCALES).find((own) => isSame(labelsOfScale(own), labels));
  const wanting = (tag) => scale?.[tag] && entry.options.every((option) => !option.words[tag]?.label);
  const tags = work.languages.filter(wanting);
  for (const tag of tags) entry.options.forEach((option, n) => (option.words[tag] = { label: scaleIn(scale, tag)[n] }));
  return tags.length > 0;
}

const MODEL_MADE = "The translations of ready-made scales are model-made, so have them checked.";

function useScale(entry, name) {
  const old = entry.options;
  let said;
  change(() => {
    entry.options = labelsOfScale(SCALES[name]).map((label) => old.find((own) => own.label === label) ?? newOption(label));
    const gone = old.filter((option) => option.label.trim() && !entry.options.includes(option));
    said = forget(gone.map((option) => option.key), "the old ones");
    if (gone.length) said.unshift("The options were replaced.");
    if (translateScale(entry) || (work.language !== "en" && SCALES[name][work.language])) said.push(MODEL_MADE);
  });
  if (said.length) notify(said.join(" "), { undoable: true });
}

function scaleMenu(entry) {
  const choices = Object.entries(SCALES).map(([name, scale]) => [name, `${name}: ${labelsOfScale(scale).join(", ")}`]);
  const attributes = { id: "field-scale", "aria-label": "Ready-made scale" };
  let picked = "";
  const select = menu([["", "Ready-made scales…"], ...choices], "", (name) => (picked = name), attributes);
  return element("div", { class: "picker" }, select, button("Use this scale", () => (picked ? useScale(entry, picked) : select.focus())));
}
