"""Turning one row of a form into a question, apart from its place and its skip logic."""

from dataclasses import dataclass
from typing import Any

from dpsurvey.model.question_types import MAX_RANDOMIZED_OPTIONS
from dpsurvey.service.surveys.xlsform import bounds, options
from dpsurvey.service.surveys.xlsform.changes import Kind
from dpsurvey.service.surveys.xlsform.options import Options
from dpsurvey.service.surveys.xlsform.outline import SELECT_MULTIPLE, Entry
from dpsurvey.service.surveys.xlsform.sheets import Row
from dpsurvey.service.surveys.xlsform.wording import PROMPT, Ids, Texts, Wording

_CARRIED_APPEARANCES = {"likert", "list", "list-nolabel", "field-list"}


@dataclass(frozen=True)
class ImportedQuestion:
    """`options` is empty for a number. `extra` is text that goes after the question's own."""

    name: str
    id: str
    type: str
    optional: bool
    options: Options
    extra: Texts

    @property
    def multiple(self) -> bool:
        return self.type == "multi_choice"

    @property
    def values(self) -> dict[str, str]:
        return self.options.values

    @property
    def can_be_randomized(self) -> bool:
        return len(self.values) <= MAX_RANDOMIZED_OPTIONS


class Questions:
    def __init__(self, lists: dict[str, list[Row]], ids: Ids, wording: Wording) -> None:
        self._lists, self._ids, self._wording = lists, ids, wording
        self._changes = wording.changes
        self._options: dict[str, Options] = {}

    def _list(self, name: str) -> Options:
        if name not in self._options:
            self._options[name] = options.read(name, self._lists[name], self._wording)
        return self._options[name]

    def read(self, entry: Entry) -> ImportedQuestion:
        """Decide a question's type and options, which is all that conditions need of it."""
        first, extra = self._wording.first, Texts()
        kind, own = "number", Options(first, {}, {})
        if entry.kind == "acknowledge":
            own = Options(first, {"OK": {}}, {"OK": "OK"})
        elif "itemset" in entry.row and entry.kind != "range":
            own = self._list(entry.row["itemset"])
        if len(own.values) == 1:
            (extra,), (ticked,) = own.labels.values(), own.values.values()
            labels = {"yes": {first: "Yes"}, "no": {first: "No"}}
            kind, own = "yes_no", Options(first, labels, {"yes": ticked, "no": ""})
        elif entry.kind == SELECT_MULTIPLE:
            kind = "multi_choice"
        elif yes_no := own.as_yes_no():
            kind, own = "yes_no", yes_no
        elif own.values:
            is_ordered = "likert" in entry.appearances or own.seem_ordered(entry.row["itemset"])
            kind = "scale" if is_ordered and not own.has_option_off_scale else "choice"
        optional = not entry.flag("required")
        return ImportedQuestion(entry.name, self._ids.new(entry.name), kind, optional, own, extra)

    def definition(self, entry: Entry, question: ImportedQuestion, above: Texts) -> dict[str, Any]:
        """Return the question's fields. `above` is the text of the table that it is a row of."""
        wording, row, name = self._wording, entry.row, entry.name
        text = wording.texts(row.get("label"), name, PROMPT)
        if not (text := wording.joined([text, question.extra], "\n", name, PROMPT)):
            self._changes.add(Kind.NO_LABEL, name)
            text = {wording.first: name[:PROMPT]}
        # Results show a row without its grid, so its text starts with the grid's.
        lead = {tag: own + ":" * own[-1].isalnum() for tag, own in above.items()}
        texts: dict[str, Any] = {
            "text": wording.joined([lead, text], " ", name, PROMPT),
            "help": wording.texts(row.get("hint"), name, PROMPT, is_markdown=True),
        }
        own: dict[str, Any] = {"id": question.id, "type": question.type}
        if question.type == "number":
            is_integer = entry.kind == "integer"
            own |= bounds.read(row, entry.bound("constraint"), is_integer, self._changes)
        elif question.type != "yes_no":
            texts["options"] = question.options.texts(wording.languages.further)
        self._report(entry, question)
        settings = {"optional": question.optional, "randomized": question.can_be_randomized}
        return own | settings | wording.fields(**texts)

    def _report(self, entry: Entry, question: ImportedQuestion) -> None:
        row, name, add = entry.row, entry.name, self._changes.add
        is_likert, is_box = "likert" in entry.appearances, "" in question.values.values()
        is_yes_no = question.type == "yes_no" and not is_box
        has_message = entry.bound("jr:constraintMsg") or entry.bound("jr:requiredMsg")
        applies = {
            Kind.PLAIN: not question.can_be_randomized,
            Kind.TICK_BOX: is_box,
            Kind.YES_NO: is_yes_no
            and [own["name"] for own in self._lists[row["itemset"]]] != ["yes", "no"],
            Kind.SCALE: question.type == "scale" and not is_likert,
            Kind.OFF_SCALE: question.type == "choice" and is_likert,
            Kind.MEDIA: row.get("media"),
            Kind.DEFAULT: row.get("default") or entry.bound("calculate"),
            Kind.MESSAGE: has_message or row.get("guidance_hint"),
            Kind.FILTER: row.get("choice_filter"),
            Kind.SHUFFLE: "itemset" in row and row["parameters"].get("randomize") == "true",
            Kind.APPEARANCE: set(entry.appearances) - _CARRIED_APPEARANCES,
        }
        for kind in filter(applies.get, applies):
            add(kind, name)
        if question.id != name:
            add(Kind.RENAMED, name, f"now {question.id}")
        if entry.flag("required") is None:
            add(Kind.REQUIRED, name, entry.bound("required"))
        if entry.flag("readonly") is None:
            add(Kind.READ_ONLY, name, entry.bound("readonly"))
        if question.type != "number" and entry.bound("constraint"):
            add(Kind.CONSTRAINT, name, entry.bound("constraint"))
