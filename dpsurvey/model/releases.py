"""Releases, and the ledger that pays for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import Field

from dpsurvey.model.base import Frozen, Identifier, Line
from dpsurvey.model.estimates import Group, Interval, Share, Summary
from dpsurvey.model.items import Value
from dpsurvey.privacy.accounting import MAX_ROUNDS
from dpsurvey.privacy.partition import DEFAULT_MIN_GROUP

# With a smaller share, the noise could overflow its 64 bits.
MIN_SHARE = 0.0001
MAX_BATCH = 100

Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]
Grouping = Literal["privacy_aware", "utility", "minimum"]
MechanismName = Literal["laplace", "gaussian", "exponential", "median", "above_threshold", "mean"]


class ReleaseRequest(Frozen):
    question: Identifier
    mechanism: MechanismName
    share: Annotated[float, Field(strict=True, ge=MIN_SHARE, le=1)] = Field(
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
    mean: Interval | None = None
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


class Batch(Frozen):
    releases: list[Release]


@dataclass(frozen=True)
class LedgerEntry:
    """What one release cost, with enough detail for tighter accounting to be done later."""

    costs: Mapping[int, Fraction]  # level number -> fraction of its whole budget
    mechanism: str
    noise: Mapping[str, Any]
    items: tuple[str, ...]


class Balance(Frozen):
    id: str
    budget: float
    spent: float
    remaining: float


class Balances(Frozen):
    """What each level has spent and has left, in epsilon."""

    levels: list[Balance]
