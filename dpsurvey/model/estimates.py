"""Estimates, as the organiser gets them. They are private and cost no budget."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pydantic import Field, model_validator

from dpsurvey.analysis.tally import Estimate
from dpsurvey.model import wording
from dpsurvey.model.base import Frozen
from dpsurvey.model.caveats import WithWarnings
from dpsurvey.model.items import Bounds, Value
from dpsurvey.model.merges import Merge
from dpsurvey.model.questions import Question
from dpsurvey.model.wording import Wording


class Interval(Frozen):
    """A number with its 95% interval. What cannot be estimated is null."""

    estimate: float | None
    se: float | None
    low: float | None
    high: float | None


_UNKNOWN = dict.fromkeys(Interval.model_fields)


class Figure(Interval):
    """A number with its interval, and how to say it."""

    wording: Wording = "too_few"
    unweighted: "Figure | None" = Field(
        default=None, description="Given beside a weighted figure, and only then."
    )


class WordedShare(Figure):
    @model_validator(mode="before")
    @classmethod
    def _word(cls, data: Any) -> Any:
        """Work the wording out afresh, so that a share that was stored without one has it too."""
        if not isinstance(data, dict):
            return data
        return data | {"wording": wording.of_share(*map(data.get, ("estimate", "low", "high")))}


class Share(WordedShare):
    value: Value


class MergedShare(WordedShare):
    """The share that gave any of a merge's answers."""

    label: str
    answers: list[str]


ByItem = Sequence[Sequence[Estimate] | None]  # for each item, each outcome's share, if known


def shares_of(question: Question, by_item: ByItem) -> list[Share]:
    """Arrange the estimates of a question's items as the question's rows."""
    return [
        Share(value=row.value, **(vars(found[row.outcome]) if found else _UNKNOWN))
        for row in question.rows
        if (found := by_item[row.item]) is None or row.outcome < len(found)
    ]


def mean_of(bounds: Bounds, position: Estimate | None) -> Figure:
    """Return a number's mean, given where it lies between the bounds on a scale of 0 to 1."""
    if position is None:
        return Figure(**_UNKNOWN, wording="too_few")
    return Figure(
        wording=wording.of_mean(position.estimate, position.low, position.high),
        estimate=bounds.low + bounds.width * position.estimate,
        se=bounds.width * position.se,
        low=bounds.low + bounds.width * position.low,
        high=bounds.low + bounds.width * position.high,
    )


def summarise(question: Question, shares: Callable[[int | None], ByItem]) -> dict[str, Any]:
    """Return the fields of a `Summary`, for an estimate or for a release.

    `shares(None)` estimates among everybody, and `shares(n)` among those with an outcome below n.
    """
    fields: dict[str, Any] = {"shares": shares_of(question, found := shares(None))}
    if question.silences:
        answered = shares_of(question, found := shares(question.items[0].answers))
        fields["answered"] = [share for share in answered if share.value not in question.silences]
    if question.bounds:
        fields["mean"] = mean_of(question.bounds, found[0][0] if found[0] else None)
    return fields


def merged_fields(
    question: Question,
    merges: Sequence[Merge],
    summary: Mapping[str, Any],
    share: Callable[[tuple[int, ...], int | None], Estimate | None] | None,
) -> dict[str, list[MergedShare]]:
    """Return the merged rows for the fields of a `Summary`. They are null wherever its shares are.

    `share(outcomes, n)` estimates a set of outcomes among the same people as in `summarise`.
    """

    def row(merge: Merge, beside: Sequence[Share], among: int | None) -> MergedShare:
        outcomes = merge.outcomes(question)
        found = share(outcomes, among) if share and beside[0].estimate is not None else None
        numbers = asdict(found) if found else _UNKNOWN
        return MergedShare(label=merge.name(question), answers=list(merge.answers), **numbers)

    fields = {}
    if merges:
        fields["merged"] = [row(merge, summary["shares"], None) for merge in merges]
    if merges and question.silences:
        among = len(question.choices)
        fields["merged_answered"] = [row(merge, summary["answered"], among) for merge in merges]
    return fields


class Summary(Frozen):
    shares: list[Share] = Field(description="The shares of everybody, in the options' order.")
    answered: list[Share] | None = Field(
        default=None, description="The shares among those who answered, if not all had to."
    )
    merged: list[MergedShare] | None = Field(
        default=None,
        description="The shares of everybody for the question's merges, if it has any.",
    )
    merged_answered: list[MergedShare] | None = Field(
        default=None, description="The same among those who answered, if not all had to."
    )
    mean: Figure | None = Field(default=None, description="A number's mean, of those who gave it.")
    withheld: bool = Field(default=False, description="True where a sealed survey withholds these.")
    design_effect: float | None = Field(
        default=None, description="If weighted: Kish's factor on the variance, for these people."
    )
    effective_size: float | None = Field(
        default=None, description="If weighted: the number of these people over the design effect."
    )


def beside(weighted: Mapping[str, Any], unweighted: Mapping[str, Any]) -> dict[str, Any]:
    """Put the figures of a `Summary`'s unweighted fields beside those of its weighted ones."""

    def paired(own: Any, other: Any) -> Any:
        if isinstance(own, list):
            return list(map(paired, own, other))
        plain = Figure(**other.model_dump(include={"wording", *Interval.model_fields}))
        return own.model_copy(update={"unweighted": plain})

    return {name: paired(own, unweighted[name]) for name, own in weighted.items()}


class Group(Frozen):
    levels: list[str]
    responses: int
    epsilon: float


class GroupEstimates(Group, Summary):
    pass


class Subgroup(Summary):
    value: Value
    responses: int | None = Field(description="Null where a sealed survey withholds the subgroup.")
    label: str | None = Field(
        default=None, description="Given, with `answers`, if it is merged or of two questions."
    )
    answers: dict[str, list[Value]] | None = None


class QuestionEstimates(Summary):
    pooled: list[Share] = Field(description="Assumes that people at all levels answer alike.")
    levels_agree_p: float | None
    groups: list[GroupEstimates]
    by: list[Subgroup] | None = None


class LevelCount(Frozen):
    id: str
    epsilon: float
    responses: int


class Estimates(WithWarnings):
    responses: int
    levels: list[LevelCount] = Field(description="Empty for a filter on a sealed survey.")
    questions: dict[str, QuestionEstimates]
    left_out: int = Field(default=0, description="How many the survey's cuts do not count.")
    design_effect: float | None = Field(default=None, description="Given if weighted.")
    effective_size: float | None = None
