"""Releases, and the ledger that pays for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field
from pydantic.json_schema import SkipJsonSchema

from dpsurvey.model.base import Frozen, Identifier, Line, at_most, fault, first_repeat
from dpsurvey.model.estimates import Figure, Group, MergedShare, Share, Summary
from dpsurvey.model.items import Value
from dpsurvey.privacy.accounting import MAX_ROUNDS
from dpsurvey.privacy.partition import DEFAULT_MIN_GROUP

# With a smaller share, the noise could overflow its 64 bits.
MIN_SHARE = 0.0001
MAX_BATCH = 100
MAX_SPLITS = 10
JOINT = "joint"  # the mechanism of every release in a joint step

Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]
Grouping = Literal["privacy_aware", "utility", "minimum"]
MechanismName = Literal["laplace", "gaussian", "exponential", "median", "above_threshold", "mean"]
BudgetShare = Annotated[float, Field(strict=True, ge=MIN_SHARE, le=1)]


class ReleaseRequest(Frozen):
    question: Identifier
    mechanism: MechanismName
    share: BudgetShare = Field(
        description="How much of each level's whole budget this release may use."
    )
    grouping: Grouping = "privacy_aware"
    min_group: Count = DEFAULT_MIN_GROUP
    max_groups: Count | None = None
    by: Identifier | None = Field(
        default=None, description="A plain question whose answers are the subgroups."
    )
    value: Line | None = Field(
        default=None, description="For `above_threshold`: the answer to look for; by default, yes."
    )
    threshold: Annotated[float, Field(strict=True, ge=0, lt=1)] | None = Field(
        default=None, description="For `above_threshold`: a share of the subgroup."
    )
    max_hits: Annotated[int, Field(strict=True, ge=1, le=MAX_ROUNDS)] | None = Field(
        default=None, description="For `above_threshold`: the most to name; by default, 1."
    )


class BatchRequest(Frozen):
    """Several releases from the same responses. Either all are made, or none."""

    releases: Annotated[tuple[ReleaseRequest, ...], Field(min_length=1, max_length=MAX_BATCH)]


def _without_repeats(names: tuple[str, ...]) -> tuple[str, ...]:
    if (repeat := first_repeat(names)) is not None:
        raise fault("repeats an earlier question", repeat)
    return names


_Questions = Annotated[tuple[Identifier, ...], AfterValidator(_without_repeats)]


class JointRequest(Frozen):
    """The shares of many questions, published in one step with far less noise than one by one."""

    share: BudgetShare = Field(
        description="How much of each level's whole budget the releases may use together."
    )
    questions: (
        Annotated[_Questions, Field(min_length=1, max_length=MAX_BATCH), at_most(MAX_BATCH)] | None
    ) = Field(default=None, description="By default, every question that has shares.")
    by: Annotated[_Questions, Field(max_length=MAX_SPLITS), at_most(MAX_SPLITS)] = Field(
        default=(), description="Plain questions, each of which splits all the others."
    )


class ReleaseGroup(Group):
    """Levels that got their noise together."""

    rho: float | None = Field(
        default=None,
        description="Given for Gaussian noise. `epsilon` is then this rho at the survey's delta.",
    )
    clipped_at: float | None = Field(
        default=None, description="For `mean`: larger numbers counted as this much."
    )
    most_clipped: int | None = Field(
        default=None, description="For `mean`: 95 times in 100, no more people are above that."
    )


class ReleasedSubgroup(Summary):
    value: Value
    responses: int | None = Field(
        description="A noisy count; null if a sealed survey withholds it."
    )


class NoisyCounts(Frozen):
    """An `analysis.holders.NoisyHolders`, as it is stored, for merged and weighted shares."""

    counts: tuple[float, ...]
    mix: tuple[float, ...]
    weights: tuple[float, ...]
    variance: float
    size_variance: float
    excess_kurtosis: float
    above_seal: float | None = None


class WeightedSummary(Summary):
    """A release's figures for everybody, weighted to the population by its `by_question` alone."""

    population: dict[str, float] = Field(
        description="Each option's share of the population counts that the organiser now gives."
    )
    as_one: list[Value] = Field(
        description="Subgroups that are withheld or lost in the noise, and were weighted as one."
    )
    left_out: list[Value] = Field(
        description="Such subgroups that could not be weighted. They are a small part of the "
        "population, and the intervals allow for anything that they might have answered."
    )
    trimmed: bool = Field(description="Whether a weight was cut down to the organiser's limit.")


class Release(Frozen):
    """A published result. Fields that its mechanism does not give are left out."""

    id: int
    question: str
    mechanism: str
    share: float
    responses: int
    published_on: date
    charged: dict[str, float]
    shares: list[Share] | None = None
    answered: list[Share] | None = None
    merged: list[MergedShare] | None = Field(
        default=None,
        description="Only in the public results: the shares for the question's present merges.",
    )
    merged_answered: list[MergedShare] | None = None
    mean: Figure | None = None
    allows_for_clipping: bool | None = Field(
        default=None,
        description="For `mean`: true if the interval is for the real mean. An earlier version "
        "left this out, and its interval is for the mean of the answers as they were clipped.",
    )
    groups: list[ReleaseGroup] | None = None
    value: Value = None
    margin: float | None = Field(
        default=None,
        description="For `exponential` and `median`: 95 times in 100, `value` falls short of the "
        "best pick from the reports by no more than this share of all respondents.",
    )
    by_question: str | None = Field(default=None, description="The request's `by`.")
    by: list[ReleasedSubgroup] | None = None
    margin_people: float | None = Field(
        default=None,
        description="The 95% margin of the noise, in people: on each size in `by`, or on each "
        "comparison of `above_threshold`.",
    )
    threshold: float | None = None
    above: list[Value] | None = Field(
        default=None, description="Subgroups whose estimate of `value` is above `threshold`."
    )
    not_examined: list[Value] | None = Field(
        default=None, description="Subgroups that the search did not reach."
    )
    rounds: int | None = Field(default=None, description="How many search rounds were charged.")
    weighted: WeightedSummary | None = Field(
        default=None,
        description="Only in the public results, while `by_question` has population counts.",
    )
    not_weighted: Literal["earlier_version", "too_few"] | None = Field(
        default=None,
        description="Why there is no `weighted`, although there are such counts: the release is "
        "from an earlier version, or too much of the population is in subgroups with no result.",
    )
    # Item by item, these are for everybody and then for each of `by`. They are in no reply.
    noisy_counts: SkipJsonSchema[list[NoisyCounts | None] | None] = Field(None, exclude=True)


class Batch(Frozen):
    releases: list[Release]


@dataclass(frozen=True)
class LedgerEntry:
    """What one release cost, with enough detail for tighter accounting to be done later."""

    costs: Mapping[int, Fraction]  # level number -> fraction of its whole budget
    mechanism: str
    noise: Mapping[str, Any]
    items: tuple[str, ...]
    credits: tuple[str, ...] = ()  # the items whose credit for the randomizing it used up


@dataclass(frozen=True)
class Spending:
    """What some entries of the ledger have used together."""

    costs: Mapping[int, Fraction]
    credits: frozenset[str]


class Balance(Frozen):
    id: str
    budget: float
    spent: float
    remaining: float


class Balances(Frozen):
    """What each level has spent and has left, in epsilon."""

    levels: list[Balance]
