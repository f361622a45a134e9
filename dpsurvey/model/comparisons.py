"""Breakdowns, associations and regressions. Like all estimates, they are private."""

from typing import Literal

from pydantic import Field

from dpsurvey.model.base import Frozen
from dpsurvey.model.caveats import WithWarnings
from dpsurvey.model.estimates import Figure, Subgroup, Summary, WordedShare
from dpsurvey.model.items import Value


class Difference(Figure):
    """The subgroup `first` minus the subgroup `second`. The interval is for this pair alone."""

    first: Value
    second: Value
    value: Value = Field(default=None, description="The answer compared; left out for a mean.")
    p: float | None = Field(description="Holm-adjusted; null where a subgroup is under 10.")


class MergedDifference(Figure):
    """A `Difference` in the share that gave any of a merge's answers."""

    first: Value
    second: Value
    label: str
    answers: list[str]
    p: float | None = Field(description="Holm-adjusted, in one family with the other differences.")


class Breakdown(WithWarnings):
    question: str
    by: str
    then_by: str | None = None
    among: Literal["everybody", "answered"] = Field(
        description="Whom the differences and `p` are about. It is `answered`, for those who were "
        "asked and answered, if the question can be skipped or is not put to everybody."
    )
    everybody: Summary
    subgroups: list[Subgroup]
    differences: list[Difference]
    merged_differences: list[MergedDifference] | None = None
    p: float | None = Field(description="Tests that all subgroups are alike: the least p above.")

    @property
    def all_differences(self) -> list[Difference | MergedDifference]:
        return [*self.differences, *(self.merged_differences or ())]


class Pair(Frozen):
    """An answer to the first question with an answer to the second."""

    first: Value
    second: Value
    joint: WordedShare = Field(description="The share of everybody who truly gave both.")
    correlation: Figure = Field(description="Phi; null where either share may be 0 or 1.")


class Association(WithWarnings):
    first: str
    second: str
    responses: int
    pairs: list[Pair]
    p: float | None = Field(description="Tests that the two true answers are independent.")


class OddsRatio(Frozen):
    estimate: float
    low: float
    high: float | None


class Term(Figure):
    """One coefficient, in log-odds. An end of its interval that the data do not limit is null."""

    name: str
    label: str
    p: float
    odds_ratio: OddsRatio | None


class Regression(WithWarnings):
    question: str
    value: str = Field(description="The answer whose odds are modelled.")
    responses: int
    missing: int = Field(description="People left out: not asked, withheld, or with no predictor.")
    terms: list[Term]
    references: dict[str, str] = Field(description="Each categorical predictor's baseline.")
    log_likelihood: float | None = Field(description="Null where the errors are sandwich errors.")
    intervals: str = Field(description="`wald` or `profile`.")
