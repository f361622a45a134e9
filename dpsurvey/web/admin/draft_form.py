"""The builder's form as typed text, which may not be a valid survey yet.

Adding, moving and copying work on this, so they never need the form to be valid and never lose
what was typed.
"""

import builtins
import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from dataclasses import fields as dataclass_fields
from itertools import chain, count, takewhile
from typing import Any, Self

from werkzeug.datastructures import MultiDict

from dpsurvey.errors import InvalidInput
from dpsurvey.model.levels import DEFAULT_LEVELS, Level
from dpsurvey.model.question_types import QUESTION_TYPES, SETTINGS
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.web.admin import fields

# How a question type's setting is read from text, by the setting's annotation.
_READERS: dict[Any, Callable[[str], object]] = {float: fields.number, int: fields.whole_number}


def _texts(kind: type[Any], form: Mapping[str, str], prefix: str = "") -> dict[str, Any]:
    names = (part.name for part in dataclass_fields(kind) if part.type is str)
    return {name: form.get(prefix + name, "").strip() for name in names}


def _short(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


def _precise(typed: str, exact: str) -> float | str:
    """Return the exact value behind a rounded one, unless the organiser has typed over it."""
    before = fields.number(exact)
    return before if isinstance(before, float) and _short(before) == typed else fields.number(typed)


@dataclass
class LevelRow:
    id: str = ""
    label: str = ""
    epsilon: str = ""
    budget: str = ""
    exact_epsilon: str = ""
    exact_budget: str = ""

    @classmethod
    def of(cls, level: Level) -> Self:
        budget = "" if level.budget == level.epsilon else _short(level.budget)
        exact = repr(level.epsilon), repr(level.budget)
        return cls(level.id, level.label, _short(level.epsilon), budget, *exact)

    def definition(self) -> dict[str, Any]:
        level = {"id": self.id, "label": self.label}
        budget = {"budget": _precise(self.budget, self.exact_budget)} if self.budget else {}
        return level | {"epsilon": _precise(self.epsilon, self.exact_epsilon)} | budget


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

    @classmethod
    def of(cls, question: Question) -> Self:
        row = cls(question.id, question.id, question.type, question.text)
        row.privacy = "randomized" if question.randomized else "plain"
        row.optional = "on" if question.optional else ""
        for name in SETTINGS[question.type]:
            value = getattr(question, name)
            row.settings[name] = _short(value) if isinstance(value, float) else str(value)
        if "options" in row.settings:
            row.settings["options"] = "\n".join(option.label for option in question.choices)
            row.option_ids = json.dumps(
                {o.label: o.id for o in question.choices if o.id != o.label}
            )
        if question.show_if:
            row.show_if, row.answers = question.show_if.question, list(question.show_if.answers)
        return row

    @classmethod
    def read(cls, form: MultiDict[str, str], prefix: str) -> Self:
        row = cls(**_texts(cls, form, prefix))
        row.settings = {n: form.get(prefix + n, "").strip() for n in chain(*SETTINGS.values())}
        row.answers = form.getlist(f"{prefix}answers") if row.answers_for == row.show_if else []
        return row

    @property
    def kind(self) -> "builtins.type[Question]":
        return QUESTION_TYPES.get(self.type, Question)

    def _setting(self, name: str) -> Any:
        typed = self.settings.get(name, "")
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
        if "options" not in given and self.type in SETTINGS:
            with suppress(InvalidInput):
                question = self.kind.parse(given | {"id": "q", "text": "?"})
                return question.choices if question.categorical else []
        return given.get("options", [])

    def definition(self, ids: Mapping[str, str]) -> dict[str, Any]:
        question = self._type_and_settings() | {"id": ids[self.key], "text": self.text}
        question |= {"randomized": self.privacy != "plain", "optional": bool(self.optional)}
        if self.show_if:
            question["show_if"] = {"question": ids.get(self.show_if), "answers": self.answers}
        return question


def slug_from(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:40].strip("-") or "survey"


@dataclass
class DraftForm:
    title: str = ""
    slug: str = ""
    description: str = ""
    language: str = "en"
    randomize_on: str = "server"
    access: str = "link"
    sealed: str = ""  # "yes", "no", or nothing for the default of this kind of access
    delta: str = ""
    closes_at: str = ""
    closing_words: str = ""
    support_contacts: str = ""
    completion_code: str = ""
    completion_url: str = ""
    levels: list[LevelRow] = field(default_factory=lambda: list(map(LevelRow.of, DEFAULT_LEVELS)))
    questions: list[QuestionRow] = field(default_factory=lambda: [QuestionRow("q1")])

    @classmethod
    def of(cls, survey: Survey) -> Self:
        copied = ("title", "slug", "description", "language", "randomize_on", "access")
        form = cls(**survey.model_dump(include={*copied, "closing_words", "support_contacts"}))
        if survey.sealed or survey.access == "invitation":
            form.sealed = "yes" if survey.sealed else "no"
        form.delta = repr(survey.delta) if survey.delta else ""
        form.closes_at = fields.moment_text(survey.closes_at)
        if survey.completion:
            form.completion_code = survey.completion.code or ""
            form.completion_url = survey.completion.url or ""
        form.levels = list(map(LevelRow.of, survey.levels))
        form.questions = list(map(QuestionRow.of, survey.questions))
        return form

    @classmethod
    def read(cls, form: MultiDict[str, str]) -> Self:
        def prefixes(name: str) -> list[str]:
            return list(takewhile(lambda p: f"{p}id" in form, (f"{name}.{n}." for n in count())))

        return cls(
            **_texts(cls, form),
            levels=[LevelRow(**_texts(LevelRow, form, prefix)) for prefix in prefixes("levels")],
            questions=[QuestionRow.read(form, prefix) for prefix in prefixes("questions")],
        )

    def definition(self) -> dict[str, Any]:
        ids = {row.key: row.id or row.key for row in self.questions}
        completion = {"code": self.completion_code or None, "url": self.completion_url or None}
        return {
            **{name: getattr(self, name) for name in ("title", "slug", "description", "language")},
            "randomize_on": self.randomize_on,
            "access": self.access,
            **({"sealed": self.sealed == "yes"} if self.sealed else {}),
            "delta": fields.number(self.delta or "0"),
            "closes_at": fields.moment(self.closes_at),
            "closing_words": self.closing_words,
            "support_contacts": self.support_contacts,
            "completion": completion if any(completion.values()) else None,
            "levels": [row.definition() for row in self.levels],
            "questions": [row.definition(ids) for row in self.questions],
        }
