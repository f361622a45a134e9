"""Estimates, as the organiser gets them. They are private and cost no budget."""

from collections.abc import Sequence
from dataclasses import asdict

from pydantic import Field

from dpsurvey.analysis.tally import Estimate
from dpsurvey.model.base import Frozen
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Number, Question


class Interval(Frozen):
    """A number with its 95% interval. What cannot be estimated is null."""

    estimate: float | None
    se: float | None
    low: float | None
    high: float | None


_UNKNOWN = dict.fromkeys(Interval.model_fields)


class Share(Interval):
    value: Value


def shares_of(question: Question, by_item: Sequence[Sequence[Estimate] | None]) -> list[Share]:
    """The question's rows, from each item's estimates or None."""
    return [
        Share(value=row.value, **(asdict(found[row.outcome]) if found else _UNKNOWN))
        for row in question.rows
        if (found := by_item[row.item]) is None or row.outcome < len(found)
    ]


def answered_shares_of(
    question: Question, by_item: Sequence[Sequence[Estimate] | None]
) -> list[Share]:
    return [share for share in shares_of(question, by_item) if share.value not in question.silences]


def mean_of(question: Number, position: Estimate | None) -> Interval:
    """A number's mean, from where it lies between the bounds on a scale of 0 to 1."""
    if position is None:
        return Interval(**_UNKNOWN)
    width = question.max - question.min
    return Interval(
        estimate=question.min + width * position.estimate,
        se=width * position.se,
        low=question.min + width * position.low,
        high=question.min + width * position.high,
    )


class Summary(Frozen):
    shares: list[Share] = Field(description="Of everybody, in the options' order.")
    answered: list[Share] | None = Field(
        default=None, description="Among those who were asked and answered, where some were not."
    )
    mean: Interval | None = Field(default=None, description="Of a number, among those who gave it.")
    withheld: bool = Field(default=False, description="Given where a seal keeps the numbers back.")


class Group(Frozen):
    levels: list[str]
    responses: int
    epsilon: float


class GroupEstimates(Group, Summary):
    pass


class Subgroup(Summary):
    value: Value
    responses: int | None = Field(description="Null where a sealed survey withholds the subgroup.")


class QuestionEstimates(Summary):
    pooled: list[Share] = Field(description="Assumes that people at all levels answer alike.")
    levels_agree_p: float | None
    groups: list[GroupEstimates]
    by: list[Subgroup] | None = None


class LevelCount(Frozen):
    id: str
    epsilon: float
    responses: int


class Estimates(Frozen):
    responses: int
    levels: list[LevelCount]
    questions: dict[str, QuestionEstimates]
