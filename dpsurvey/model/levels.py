"""Privacy levels: the choices that a respondent has."""

import math
from typing import Annotated

from pydantic import Field

from dpsurvey.model.base import Frozen, Identifier, Line

MAX_LEVELS = 50
MAX_BUDGET = 100


class Level(Frozen):
    """`epsilon` protects each report; `budget` bounds all that is published about one person."""

    id: Identifier
    label: Line = Field(
        default_factory=lambda level: level.get("id"), description="By default, id."
    )
    epsilon: Annotated[float, Field(strict=True, ge=0.01, le=10)]
    budget: Annotated[float, Field(strict=True, ge=0.01, le=MAX_BUDGET)] = Field(
        default_factory=lambda level: level.get("epsilon"), description="By default, epsilon."
    )


def _level(name: str, label: str, odds: float) -> Level:
    return Level.parse({"id": name, "label": label, "epsilon": math.log(odds)})


DEFAULT_LEVELS = (
    _level("strongest", "Strongest", 2),
    _level("strong", "Strong", 3),
    _level("moderate", "Moderate", 9),
    _level("light", "Light", 19),
)

PRESETS = {
    "default": DEFAULT_LEVELS,
    "fixed": (DEFAULT_LEVELS[1],),
    "slider": tuple(_level(f"keep{n}", f"{n}/100", n / (100 - n)) for n in range(64, 97, 2)),
}

# A level that is solved for takes the first default name whose odds it is under, because those
# names are translated.
_NAMES = (("Strongest", 2.5), ("Strong", 5), ("Moderate", 10), ("Light", math.inf))
_LIGHTEST_ODDS = 19


def doubling_levels(keep: int, most: int) -> tuple[Level, ...]:
    """Make up to `most` levels, of which the first keeps a yes/no answer `keep` times in 100.

    Each has twice the odds of the one before, and none is lighter than the lightest default level.
    """
    odds = [keep / (100 - keep) * 2**step for step in range(most)]
    named = [(next(name for name, bound in _NAMES if own < bound), own) for own in odds]
    return tuple(_level(name.lower(), name, own) for name, own in named if own <= _LIGHTEST_ODDS)
