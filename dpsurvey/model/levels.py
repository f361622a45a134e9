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
