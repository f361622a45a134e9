"""What a joint release is to hold, once its request has been checked against the survey."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from statistics import median_low
from typing import Self

import numpy as np

from dpsurvey.analysis.tally import Design, Floats
from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import JointRequest
from dpsurvey.model.selection import splitting_question
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.accounting import as_decimal

MAX_SHARES = 20_000  # outcomes x items x (1 + subgroups), over all of the step's releases


def _has_shares(survey: Survey, name: str) -> Question:
    if not (question := survey.question(name, "questions")).rows:
        message = f"“{question.text[:60]}” has no shares, so it cannot be published jointly"
        raise InvalidInput(Problem("questions", message))
    return question


@dataclass(frozen=True)
class Contents:
    """Anything here that has an entry for each level leaves out the levels that nobody chose."""

    survey: Survey
    share: Fraction
    questions: tuple[Question, ...]
    by: tuple[Question, ...]
    sizes: Sequence[int]  # people at every level, even an empty one
    _designs: dict[tuple[int, bool], Design] = field(default_factory=dict)

    @classmethod
    def of(cls, survey: Survey, request: JointRequest, sizes: Sequence[int]) -> Self:
        names = request.questions or [q.id for q in survey.stored_questions if q.rows]
        if not names:
            raise InvalidInput.at("questions", "none of this survey's questions has shares")
        questions = tuple(_has_shares(survey, name) for name in names)
        by = tuple(splitting_question(survey, name) for name in request.by)
        found = cls(survey, as_decimal(request.share), questions, by, sizes)
        if not all(map(found.split_by, by)):
            raise InvalidInput.at("by", "must differ from the question")
        shares = sum(
            len(q.items) * q.items[0].outcomes * (len(split.rows) if split else 1)
            for q, split in found.releases
        )
        if shares > MAX_SHARES:
            message = f"that makes {shares:,} shares, and the limit for one step is {MAX_SHARES:,}"
            raise InvalidInput.at("by" if by else "questions", message)
        return found

    @property
    def by_ids(self) -> list[str]:
        return [by.id for by in self.by]

    def split_by(self, by: Question | None) -> list[Question]:
        """List the questions that are published in these subgroups, or with None, for everybody."""
        return [question for question in self.questions if not by or question.id != by.id]

    @cached_property
    def releases(self) -> list[tuple[Question, Question | None]]:
        """List each release's question and splitting question. Those for everybody come first."""
        return [(question, by) for by in (None, *self.by) for question in self.split_by(by)]

    @cached_property
    def levels(self) -> list[int]:
        return [level for level, size in enumerate(self.sizes) if size]

    @cached_property
    def people(self) -> int:
        return sum(self.sizes)

    @cached_property
    def mix(self) -> Floats:
        return np.array([self.sizes[level] / self.people for level in self.levels])

    def average_size(self, by: Question | None) -> float:
        return self.people / (len(by.choices) if by else 1)

    @cached_property
    def allowances(self) -> Floats:
        """Each level's allowance: an epsilon or, in a survey with a delta, a rho."""
        budgets = (self.survey.budgets[level] for level in self.levels)
        return np.array([float(self.share * (b.rho if b.delta else b.epsilon)) for b in budgets])

    def design(self, number: int) -> Design:
        item = self.survey.items[number]
        if (kind := (item.outcomes, item.randomized)) not in self._designs:
            whole = Design.of_epsilons(self.survey.epsilons(item), item.outcomes)
            self._designs[kind] = whole.select(self.levels)
        return self._designs[kind]

    def noisiness(self, by: Question) -> Floats | None:
        """Return the variance that randomizing adds at each level, as a part of the greatest.

        It is for the typical item that is split by `by`, and None if the levels do not differ.
        """
        outcomes = [q.items[0].outcomes for q in self.split_by(by) if q.randomized]
        epsilons = [self.survey.levels[level].epsilon for level in self.levels]
        if not outcomes or len(set(epsilons)) == 1:
            return None
        added = Design.of_epsilons(epsilons, median_low(outcomes)).square_terms()[0][:, 0]
        return np.asarray(added / added.max())
