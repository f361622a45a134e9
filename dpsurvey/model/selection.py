"""Whom an analysis is about, the subgroups that it is split into, and whether it is weighted."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

from dpsurvey.errors import InvalidInput
from dpsurvey.model.conditions import MAX_OPTIONS
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey

MAX_SUBGROUPS = MAX_OPTIONS + 2  # as many as one question can make, with its two silences
Weighted = Literal["no", "yes", "if_possible"]


def splitting_question(survey: Survey, name: str, field: str = "by") -> Question:
    """Return the question whose answers are to pick people out, or refuse it."""
    if not (question := survey.question(name, field)).makes_subgroups:
        raise InvalidInput.at(field, "must be a plain yes/no, choice or scale question")
    return question


@dataclass(frozen=True)
class Part:
    """The people who gave one of the listed answers to each of some plain questions."""

    answers: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    label: str = ""

    @property
    def is_one_answer(self) -> bool:
        return sum(map(len, self.answers.values())) == 1

    @property
    def value(self) -> Value:
        """Return the one answer, or else all the ids, joined as in "law|arts&woman"."""
        if self.is_one_answer:
            return next(iter(self.answers.values()))[0]
        return "&".join("|".join(own or "" for own in ids) for ids in self.answers.values())

    def outcomes(self, question: Question) -> list[int]:
        """List the outcomes that these people can have. That is all, for any other question."""
        wanted = self.answers.get(question.id, question.item_values)
        return [n for n, value in enumerate(question.item_values) if value in wanted]

    def within(self, other: "Part") -> "Part":
        """Return those of these people who are also among the others."""
        answers = dict(other.answers)
        for name, values in self.answers.items():
            answers[name] = tuple(own for own in values if own in answers.get(name, values))
        return Part(answers, self.label)

    @classmethod
    def where(cls, survey: Survey, conditions: Iterable[str]) -> Self:
        """Read a filter, given as QUESTION=OPTION. Several options of one question mean any."""
        answers: dict[str, set[Value]] = {}
        for name, equals, option in (own.partition("=") for own in conditions):
            if not equals:
                raise InvalidInput.at("where", "must be a question, an equals sign and an option")
            question = splitting_question(survey, name, "where")
            if (option or None) not in question.item_values:
                message = f"names an option that “{question.text[:60]}” does not have"
                raise InvalidInput.at("where", message)
            answers.setdefault(name, set()).add(option or None)
        values, said = {}, []
        for question in (own for own in survey.splitting_questions if own.id in answers):
            rows = [row for row in question.rows if row.value in answers[question.id]]
            values[question.id] = tuple(row.value for row in rows)
            said.append(f"“{question.text}” is {' or '.join(f'“{row.label}”' for row in rows)}")
        return cls(values, " and ".join(said))


def _parts_of(survey: Survey, question: Question, merged: bool) -> list[Part]:
    """List a question's subgroups. A merge that overlaps an earlier one is passed over."""
    parts = {row.value: Part({question.id: (row.value,)}, row.label) for row in question.rows}
    for merge in survey.merges_of(question.id) if merged else ():
        if all(parts[answer].is_one_answer for answer in merge.answers):
            values = tuple(question.choices[n].id for n in merge.outcomes(question))
            parts |= dict.fromkeys(values, Part({question.id: values}, merge.name(question)))
    return list({id(part): part for part in parts.values()}.values())


@dataclass(frozen=True)
class Selection:
    where: Part = field(default_factory=Part)
    by: str | None = None
    then_by: str | None = None
    merged: bool = False  # the subgroups follow their questions' merges
    weighted: Weighted = "no"

    @cached_property
    def splitting(self) -> list[str]:
        return [name for name in (self.by, self.then_by) if name]

    @property
    def unsplit(self) -> "Selection":
        return Selection(self.where, weighted=self.weighted)

    @property
    def picking(self) -> set[str]:
        """Return the ids of the questions by which people are filtered or split."""
        return {*self.where.answers, *self.splitting}

    def subgroups(self, survey: Survey) -> list[Part]:
        if self.then_by and self.then_by == (self.by or self.then_by):
            raise InvalidInput.at("then_by", "must follow a split by another question")
        named = zip(self.splitting, ("by", "then_by"), strict=False)
        each = [_parts_of(survey, splitting_question(survey, *own), self.merged) for own in named]
        if (count := math.prod(map(len, each))) > MAX_SUBGROUPS:
            message = f"that makes {count:,} subgroups, and the limit is {MAX_SUBGROUPS}"
            raise InvalidInput.at("then_by", message)
        return [
            Part(
                {name: values for part in parts for name, values in part.answers.items()},
                " · ".join(part.label for part in parts),
            )
            for parts in (itertools.product(*each) if each else ())
        ]
