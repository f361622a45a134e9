"""One question of the builder's form, as typed text that may not be valid yet."""

import builtins
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from dataclasses import fields as dataclass_fields
from itertools import chain
from typing import Any, Self, get_args

from werkzeug.datastructures import MultiDict

from dpsurvey.errors import InvalidInput
from dpsurvey.model.conditions import Condition
from dpsurvey.model.question_types import QUESTION_TYPES, SETTINGS
from dpsurvey.model.questions import YES_NO, Question
from dpsurvey.web.admin import fields

# How a question type's setting is read from text, by the setting's annotation.
_READERS: dict[Any, Callable[[str], object]] = {float: fields.number, int: fields.whole_number}


def texts(kind: type[Any], form: Mapping[str, str], prefix: str = "") -> dict[str, Any]:
    """Read each text field of a dataclass from the form."""
    names = (part.name for part in dataclass_fields(kind) if part.type is str)
    return {name: form.get(prefix + name, "").strip() for name in names}


def short(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


@dataclass
class QuestionRow:
    key: str = ""  # Skip logic refers to this, so it survives a change of the id.
    id: str = ""
    type: str = next(iter(QUESTION_TYPES))
    text: str = ""
    option_ids: str = ""  # JSON, label -> id, for an uploaded survey whose ids are not its labels
    settings: dict[str, str] = field(default_factory=dict)  # of any type, so none is lost
    privacy: str = "randomized"
    optional: str = ""
    show_if: str = ""
    answers_for: str = ""  # the question whose answers were on show to be ticked
    answers: list[str] = field(default_factory=list)
    ticks: list[str] = field(default_factory=list)  # what is combined: KEY, or KEY=ANSWER

    @classmethod
    def of(cls, question: Question) -> Self:
        row = cls(question.id, question.id, question.type, question.text)
        row.privacy = "plain" if question.plain else "randomized" if question.stored else "unstored"
        row.optional = "on" if question.optional else ""
        for name in SETTINGS[question.type]:
            if (value := getattr(question, name)) is not None:
                row.settings[name] = short(value) if isinstance(value, float) else str(value)
        row.ticks = list(question.sources)
        if row.picks_answers:
            row.ticks = [
                f"{key}={own}" for key, points in question.points.items() for own in points
            ]
        if "options" in row.settings:
            row.settings["options"] = "\n".join(option.label for option in question.choices)
            row.option_ids = json.dumps(
                {o.label: o.id for o in question.choices if o.id != o.label}
            )
        if isinstance(question.show_if, Condition):
            row.show_if, row.answers = question.show_if.question, list(question.show_if.answers)
        return row

    @classmethod
    def read(cls, form: MultiDict[str, str], prefix: str) -> Self:
        row = cls(**texts(cls, form, prefix))
        row.settings = {n: form.get(prefix + n, "").strip() for n in chain(*SETTINGS.values())}
        row.answers = form.getlist(f"{prefix}answers") if row.answers_for == row.show_if else []
        row.ticks = form.getlist(f"{prefix}of")
        return row

    @property
    def kind(self) -> "builtins.type[Question]":
        return QUESTION_TYPES.get(self.type, Question)

    @property
    def picks_answers(self) -> bool:
        """Return whether this combines some answers of its sources, and not whole questions."""
        return self.kind.combined and Condition in get_args(self.kind.model_fields["of"].annotation)

    @property
    def sources(self) -> dict[str, list[str]]:
        """Map the key of each source to its ticked answers. Ticks for another type are ignored."""
        found: dict[str, list[str]] = {}
        for key, has_answer, answer in (tick.partition("=") for tick in self.ticks):
            if self.kind.combined and bool(has_answer) == self.picks_answers:
                found.setdefault(key, []).append(answer)
        return found

    def _combined(self, ids: Mapping[str, str]) -> list[Any]:
        if not self.picks_answers:
            return [ids.get(key) for key in self.sources]
        return [{"question": ids.get(key), "answers": own} for key, own in self.sources.items()]

    def _setting(self, name: str) -> Any:
        typed = self.settings.get(name, "")
        if name == "at_least":
            return fields.whole_number(typed) if typed else None
        if name != "options":
            return _READERS.get(self.kind.model_fields[name].annotation, str)(typed)
        ids: dict[str, str] = {}
        with suppress(ValueError, TypeError, RecursionError):
            ids = dict(json.loads(self.option_ids))
        labels = filter(None, map(str.strip, typed.splitlines()))
        return [{"id": ids.get(label, label), "label": label} for label in labels]

    def _type_and_settings(self) -> dict[str, Any]:
        return {"type": self.type} | {n: self._setting(n) for n in SETTINGS.get(self.type, ())}

    @property
    def choices(self) -> Any:
        """List the answers that a follow-up may depend on, even while the options are faulty."""
        given = self._type_and_settings()
        if self.kind.combined:
            return YES_NO if self.picks_answers or given["at_least"] is not None else []
        if "options" not in given and self.type in SETTINGS:
            with suppress(InvalidInput):
                question = self.kind.parse(given | {"id": "q", "text": "?"})
                return question.choices if question.categorical else []
        return given.get("options", [])

    @property
    def can_lead(self) -> bool:
        """Return whether skip logic may depend on this question, once it has its options."""
        return "options" in SETTINGS.get(self.type, ()) or bool(self.choices)

    def definition(self, ids: Mapping[str, str]) -> dict[str, Any]:
        question = self._type_and_settings() | {"id": ids[self.key], "text": self.text}
        question |= {"randomized": self.privacy != "plain", "stored": self.privacy != "unstored"}
        if self.kind.combined:
            question["of"] = self._combined(ids)
        else:
            question["optional"] = bool(self.optional)
        if self.show_if:
            question["show_if"] = {"question": ids.get(self.show_if), "answers": self.answers}
        return question
