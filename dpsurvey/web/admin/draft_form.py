"""The builder's form as typed text, which may not be a valid survey yet.

Adding, moving and copying work on this, so they never need the form to be valid and never lose
what was typed.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Any, Self

from werkzeug.datastructures import MultiDict

from dpsurvey.model.levels import DEFAULT_LEVELS, Level
from dpsurvey.model.survey import MIN_SEALED_SUBGROUP, Survey
from dpsurvey.web.admin import fields
from dpsurvey.web.admin.question_row import QuestionRow, short, texts


def _precise(typed: str, exact: str) -> float | str:
    """Return the exact value behind a rounded one, unless the organiser has typed over it."""
    before = fields.number(exact)
    return before if isinstance(before, float) and short(before) == typed else fields.number(typed)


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
        budget = "" if level.budget == level.epsilon else short(level.budget)
        exact = repr(level.epsilon), repr(level.budget)
        return cls(level.id, level.label, short(level.epsilon), budget, *exact)

    def definition(self) -> dict[str, Any]:
        level = {"id": self.id, "label": self.label}
        budget = {"budget": _precise(self.budget, self.exact_budget)} if self.budget else {}
        return level | {"epsilon": _precise(self.epsilon, self.exact_epsilon)} | budget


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
    smallest_group: str = str(MIN_SEALED_SUBGROUP)  # proposed, and saved only with a seal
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
        if survey.sealed or survey.smallest_group:
            form.smallest_group = str(survey.smallest_group or "")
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
            **texts(cls, form),
            levels=[LevelRow(**texts(LevelRow, form, prefix)) for prefix in prefixes("levels")],
            questions=[QuestionRow.read(form, prefix) for prefix in prefixes("questions")],
        )

    def definition(self) -> dict[str, Any]:
        ids = {row.key: row.id or row.key for row in self.questions}
        completion = {"code": self.completion_code or None, "url": self.completion_url or None}
        is_sealed = self.sealed == "yes" if self.sealed else self.access == "invitation"
        smallest = self.smallest_group if is_sealed else ""
        return {
            **{name: getattr(self, name) for name in ("title", "slug", "description", "language")},
            "randomize_on": self.randomize_on,
            "access": self.access,
            **({"sealed": self.sealed == "yes"} if self.sealed else {}),
            "smallest_group": fields.whole_number(smallest) if smallest else None,
            "delta": fields.number(self.delta or "0"),
            "closes_at": fields.moment(self.closes_at),
            "closing_words": self.closing_words,
            "support_contacts": self.support_contacts,
            "completion": completion if any(completion.values()) else None,
            "levels": [row.definition() for row in self.levels],
            "questions": [row.definition(ids) for row in self.questions],
        }
