"""Turning a list of choices into options, and recognising yes/no lists and scales."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from dpsurvey.datafiles.text import fold
from dpsurvey.model import refusing_options
from dpsurvey.model.items import NOT_ASKED
from dpsurvey.service.surveys.xlsform.changes import Kind
from dpsurvey.service.surveys.xlsform.sheets import Row
from dpsurvey.service.surveys.xlsform.wording import LINE, Texts, Wording

# The app has its own words for yes and no in these languages, and would show English in any other.
_YES_NO = {
    "en": {"yes": "yes", "no": "no"},
    "es": {"sí": "yes", "si": "yes", "no": "no"},
    "fr": {"oui": "yes", "non": "no"},
    "zh": {"是": "yes", "否": "no"},
    "ar": {"نعم": "yes", "لا": "no"},
}
_SCALE_NAME = re.compile(r"likert|scale|agree|freq|often|satisf|rating")
_SCALE_END = re.compile(
    r"\b(strongly|very|extremely|completely|not at all|never|always|often|daily|every day|agree"
    r"|disagree|poor|excellent|low|high|more than|or more|nunca|siempre|muy|totalmente|jamais"
    r"|toujours|très|tout à fait|pas du tout)\b|非常|从不|总是"
)
_OFF_SCALE = re.compile(
    r"(i )?(don'?t|do not) (know|remember)|(not sure|unsure|not applicable|n/a|refused?|other"
    r"|no answer|no opinion|no sabe|no sé|no aplica|otro|(je )?ne sai[st] pas|autre)\b"
    r"|不知道|不适用"
)


@dataclass(frozen=True)
class Options:
    """`labels` and `values` are by option id. A value is the name that conditions use."""

    first: str
    labels: dict[str, Texts]
    values: dict[str, str]

    def label(self, option_id: str) -> str:
        return self.labels[option_id][self.first]

    @property
    def for_none(self) -> list[str]:
        return [n for n, own in self.labels.items() if refusing_options.means_none(own.values())]

    @property
    def for_declining(self) -> list[str]:
        means = refusing_options.means_declining
        return [name for name, own in self.labels.items() if means(own.values())]

    @property
    def ticked_alone(self) -> list[str]:
        return self.for_none + self.for_declining

    @property
    def has_option_off_scale(self) -> bool:
        labels = (fold(self.label(name)) for name in self.labels)
        return bool(self.for_declining) or any(map(_OFF_SCALE.match, labels))

    def seem_ordered(self, list_name: str) -> bool:
        labels = [fold(self.label(name)) for name in self.labels]
        if len(labels) < 3:
            return False
        ends = (labels[0], labels[-1])
        if _SCALE_NAME.search(list_name.lower()) or all(map(_SCALE_END.search, ends)):
            return True
        # Numbers and bands such as "18-24" are in order, but "1. Red" is only numbered.
        bands = [re.fullmatch(r"(\d{1,9})( ?(-|–|to) ?\d+.*|\+.*)?", own) for own in labels]
        starts = [int(band[1]) for band in bands if band]
        return all(bands) and all(low < high for low, high in pairwise(starts))

    def as_yes_no(self) -> "Options | None":
        """Return these options with the ids yes and no, if they say just that in each language."""
        found = {}
        for name, texts in self.labels.items():
            meanings = {
                _YES_NO.get(tag.partition("-")[0], {}).get(fold(text))
                for tag, text in texts.items()
            }
            found[meanings.pop() if len(meanings) == 1 else None] = name
        if len(self.labels) != 2 or found.keys() != {"yes", "no"}:
            return None
        labels = {own: self.labels[found[own]] for own in ("yes", "no")}
        return Options(self.first, labels, {own: self.values[found[own]] for own in labels})

    def texts(self, further: list[str]) -> dict[str, Any]:
        """Return the `options` field in the first language, and in each translation."""
        found: dict[str, Any] = {
            tag: words
            for tag in further
            if (words := {name: own[tag] for name, own in self.labels.items() if tag in own})
        }
        return found | {self.first: [{"id": own, "label": self.label(own)} for own in self.labels]}


def _distinct(text: str, taken: set[str], pattern: str) -> str:
    own, number = text, 1
    while own in taken:
        number += 1
        own = pattern.format(text[: LINE - 10], number)
    taken.add(own)
    return own


def read(list_name: str, choices: list[Row], wording: Wording) -> Options:
    where, first, changes = f"the list {list_name}", wording.first, wording.changes
    labels, values, ids = {}, {}, {NOT_ASKED}
    shown: dict[str, set[str]] = {tag: set() for tag in (first, *wording.languages.further)}
    for choice in choices:
        name = "".join(filter(str.isprintable, choice["name"]))[:LINE].strip() or "option"
        if (own := _distinct(name, ids, "{}_{}")) != choice["name"]:
            changes.add(Kind.RENAMED, f"{choice['name']} in {where}", f"now {own}")
        if choice.get("media"):
            changes.add(Kind.MEDIA, where)
        if not (texts := wording.texts(choice.get("label"), where, LINE)):
            changes.add(Kind.NO_LABEL, where)
            texts = {first: own}
        for tag, taken in shown.items():
            text = texts.get(tag, texts[first])
            if (distinct := _distinct(text, taken, "{} ({})")) != text:
                changes.add(Kind.SAME_LABEL, where)
                texts[tag] = distinct
        labels[own], values[own] = texts, choice["name"]
    return Options(first, labels, values)
