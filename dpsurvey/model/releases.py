"""Releases, and the ledger that pays for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import Field

from dpsurvey.model.base import Frozen, Identifier
from dpsurvey.model.estimates import Group, Interval, Share
from dpsurvey.model.items import Value
from dpsurvey.privacy.partition import DEFAULT_MIN_GROUP

# Any less and the noise could overflow its 64 bits.
MIN_SHARE = 0.0001

Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]


class ReleaseRequest(Frozen):
    question: Identifier
    mechanism: Literal["laplace", "exponential"]
    share: Annotated[float, Field(strict=True, ge=MIN_SHARE, le=1)] = Field(
        description="How much of each level's whole budget this release may use."
    )
    grouping: Literal["privacy_aware"] = "privacy_aware"
    min_group: Count = DEFAULT_MIN_GROUP
    max_groups: Count | None = None


class Release(Frozen):
    """Public. Fields that its mechanism does not give are left out."""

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
    groups: list[Group] | None = None
    value: Value = None
    margin: float | None = Field(
        default=None,
        description="With `value`: 95 times in 100, no answer is ahead of it in the reports' "
        "estimate by more than this share.",
    )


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
    """In epsilon."""

    levels: list[Balance]
