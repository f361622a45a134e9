"""How a survey's responses are analysed: who is counted, how they are weighted, and the cuts.

None of this changes what is asked, stored or promised, so it is kept apart from the definition.
"""

import hashlib
import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Self

from pydantic import Field, model_validator

from dpsurvey.errors import Problem
from dpsurvey.model.base import Frozen, Identifier, Line, at_most, fault, first_repeat
from dpsurvey.model.conditions import MAX_CONDITIONS, MAX_OPTIONS, Condition
from dpsurvey.model.questions import Question

MAX_WEIGHTING_QUESTIONS = 10
MAX_WEIGHTING_OPTIONS = 500
MAX_CROSSED = 3
MAX_CELLS = 1000

Questions = Mapping[str, Question]
_Count = Annotated[float, Field(strict=True, ge=0, le=1e12)]
_Counts = Annotated[dict[Line, _Count | None], Field(max_length=MAX_OPTIONS)]
_Crossed = Annotated[tuple[Identifier, ...], Field(max_length=MAX_CROSSED), at_most(MAX_CROSSED)]
_NOT_FOR_GROUPS = "must be a plain yes/no, choice or scale question of this survey"


def _can_split(questions: Questions, name: str) -> bool:
    return name in questions and questions[name].makes_subgroups


def _written(count: float) -> str:
    return f"{count:,.10g}"


class Weights(Frozen):
    totals: Annotated[
        dict[Identifier, _Counts], Field(min_length=1, max_length=MAX_WEIGHTING_QUESTIONS)
    ] = Field(
        description="By plain question and option, the number of people in the population. Those "
        "whose option has null, who decline or who skip keep their share of the sample."
    )
    trim: Annotated[float, Field(strict=True, ge=1.5, le=100)] | None = Field(
        default=None, description="The largest weight allowed, as a multiple of the mean weight."
    )

    def population(self, name: str) -> float:
        return math.fsum(filter(None, self.totals[name].values()))

    def problems(self, questions: Questions) -> Iterator[Problem]:
        """Say why these totals do not fit a survey with these questions, or each other."""
        if unknown := [name for name in self.totals if not _can_split(questions, name)]:
            yield from (Problem(("totals", name), _NOT_FOR_GROUPS) for name in unknown)
            return
        for name, counts in self.totals.items():
            question, where = questions[name], ("totals", name)
            labels = question.labels()
            lacking = labels.keys() - counts.keys() - set(question.choices_for_declining)
            if question.is_follow_up:
                yield Problem(where, "is not put to everybody, so it cannot set the weights")
            elif counts.keys() - labels.keys():
                yield Problem(where, "names an option that the question does not have")
            elif lacking:
                first = next(label for option, label in labels.items() if option in lacking)
                yield Problem(where, f"has no count for “{first}”. If there is none, give null")
            elif not self.population(name):
                yield Problem(where, "needs a count above 0")
            elif sum(own is not None for own in counts.values()) < 2:
                yield Problem(where, "needs counts for at least two answers")
        if sum(len(questions[name].choices) for name in self.totals) > MAX_WEIGHTING_OPTIONS:
            yield Problem("totals", f"the limit is {MAX_WEIGHTING_OPTIONS} options in all")
        sums = {name: self.population(name) for name in self.totals if self.population(name)}
        # A question that has no count for one of its answers may fall short of the others.
        whole = (n for name, n in sums.items() if self._has_every_count(questions[name]))
        if not all(math.isclose(n, max(sums.values()), rel_tol=1e-6) for n in whole):
            each = (f"{_written(n)} for “{questions[name].text[:60]}”" for name, n in sums.items())
            yield Problem(
                "totals",
                f"they add up to {', but to '.join(each)}. All must count the same population. "
                "Correct the counts, or give percentages for every question",
            )

    def _has_every_count(self, question: Question) -> bool:
        answers = question.labels().keys() - set(question.choices_for_declining)
        return all(self.totals[question.id].get(own) is not None for own in answers)


class Cuts(Frozen):
    only: Annotated[
        tuple[Condition, ...], Field(max_length=MAX_CONDITIONS), at_most(MAX_CONDITIONS)
    ] = Field(
        default=(),
        description="Estimates count only the people who meet all of these, such as the right "
        "answer to an attention check. Releases still count everybody.",
    )
    cross: _Crossed = Field(
        default=(),
        description="For a sealed survey: the plain questions that filters, splits and weights may "
        "use together.",
    )

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        if (repeat := first_repeat(self.cross)) is not None:
            raise fault("repeats an earlier question", "cross", repeat)
        return self

    def problems(self, questions: Questions, shows_however_few: bool) -> Iterator[Problem]:
        if self.only and shows_however_few:
            yield Problem(
                "only",
                "a sealed survey can leave people out only if it has a smallest group. Otherwise "
                "its results could be narrowed down to one person",
            )
        for place, condition in enumerate(self.only):
            if not _can_split(questions, condition.question):
                yield Problem(("only", place, "question"), _NOT_FOR_GROUPS)
            elif not set(condition.answers) <= set(questions[condition.question].item_values):
                message = "names an option that the question does not have"
                yield Problem(("only", place, "answers"), message)
        if not all(_can_split(questions, name) for name in self.cross):
            yield Problem("cross", f"each {_NOT_FOR_GROUPS}")
        elif (cells := math.prod(len(questions[name].rows) for name in self.cross)) > MAX_CELLS:
            message = f"their answers make {cells:,} combinations, and the limit is {MAX_CELLS:,}"
            yield Problem("cross", message)


class Study(Frozen):
    weights: Weights | None = None
    cuts: Cuts = Cuts()

    @property
    def version(self) -> str:
        """Return a mark by which a form can tell whether this has changed since it was shown."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def problems(self, questions: Questions, shows_however_few: bool) -> list[Problem]:
        """Say what no longer fits. That can happen only to a draft, whose questions can change."""
        of_weights = self.weights.problems(questions) if self.weights else ()
        return [*of_weights, *self.cuts.problems(questions, shows_however_few)]
