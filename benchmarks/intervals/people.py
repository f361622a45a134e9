"""Simulated people: what they truly answer, which level they choose, and what they report."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from dpsurvey.analysis.tally import Design, Floats, Tally
from dpsurvey.model.levels import PRESETS

DEFAULT, SLIDER = ([own.epsilon for own in PRESETS[name]] for name in ("default", "slider"))
MIX = np.array([0.25, 0.35, 0.25, 0.15])
_STRONGEST, _STRONG, _, _LIGHTEST = np.eye(4)
_PRIVATE, _OPEN = np.array([0.55, 0.30, 0.10, 0.05]), np.array([0.10, 0.20, 0.35, 0.35])
# Each choice has the levels' epsilons, and how they are chosen by those who hold the answer being
# estimated, by those who give another, and by those who give none.
CHOICES: dict[str, tuple[list[float], Floats, Floats, Floats]] = {
    "alike": (DEFAULT, MIX, MIX, MIX),
    "plain": (DEFAULT, MIX, MIX, MIX),
    "holders more private": (DEFAULT, _PRIVATE, MIX, MIX),
    "holders less private": (DEFAULT, _OPEN, MIX, MIX),
    "holders strongest": (DEFAULT, _STRONGEST, MIX, MIX),
    "holders lightest": (DEFAULT, _LIGHTEST, MIX, MIX),
    "those asked strongest": (DEFAULT, _STRONGEST, _STRONGEST, MIX),
    "all strong": (DEFAULT, *[_STRONG] * 3),
    "all strongest": (DEFAULT, *[_STRONGEST] * 3),
    "all lightest": (DEFAULT, *[_LIGHTEST] * 3),
    # A single report from one of these few counts for as much as several other people's.
    "few strongest": (DEFAULT, *[np.array([0.04, 0, 0, 0.96])] * 3),
    "slider": (SLIDER, *[np.full(len(SLIDER), 1 / len(SLIDER))] * 3),
}
# With these choices, the level does not depend on the answer.
ALIKE = ("alike", "plain", "all strong", "all lightest", "few strongest", "slider")
USUAL = ("plain", "alike", "holders more private", "all lightest", "few strongest")
EVERY = (*USUAL, "holders strongest", "holders lightest", "all strongest")


@dataclass(frozen=True)
class Case:
    """A simulated question. `share` of those who answer it hold its first answer."""

    people: int
    share: float
    choice: str = "alike"
    options: int = 2
    asked: float = 1  # the share of people who answer
    how: Any = None  # whatever else a kind of interval needs

    def __str__(self) -> str:
        given = (own for own in fields(self) if getattr(self, own.name) != own.default)
        return ", ".join(f"{own.name} {getattr(self, own.name)}" for own in given)

    def but(self, **changes: Any) -> "Case":
        return replace(self, **changes)

    @property
    def outcomes(self) -> int:
        return self.options + (self.asked < 1)

    @cached_property
    def design(self) -> Design:
        epsilons = [None if self.choice == "plain" else own for own in CHOICES[self.choice][0]]
        return Design.of_epsilons(epsilons, self.outcomes)

    @cached_property
    def truth(self) -> Floats:
        """Each outcome's share of everybody."""
        answers = np.r_[self.share, [(1 - self.share) / (self.options - 1)] * (self.options - 1)]
        return np.r_[self.asked * answers, 1 - self.asked][: self.outcomes]

    @cached_property
    def levels(self) -> Floats:
        """The chance of each level, as true outcome x level."""
        _, holders, others, silent = CHOICES[self.choice]
        return np.array([holders, *[others] * (self.options - 1), silent][: self.outcomes])

    @cached_property
    def channel(self) -> Floats:
        """The chance of each report, as level x true outcome x report."""
        design = self.design
        return design.floor[:, None, :] + design.slope[:, None, None] * np.eye(self.outcomes)

    @cached_property
    def chances(self) -> Floats:
        """The joint chance of each level and report."""
        return np.einsum("t,tl,ltr->lr", self.truth, self.levels, self.channel)

    def tally(self, rng: np.random.Generator) -> Tally:
        return Tally(draw(rng, self.people, self.chances), self.design)


def draw(rng: np.random.Generator, people: int, chances: Floats) -> Floats:
    """Count how many of these people fall in each cell of a table of chances."""
    flat = chances.ravel() / chances.sum()
    return rng.multinomial(people, flat).reshape(chances.shape).astype(float)


def grid(*sides: Any) -> list[Case]:
    """Make a case of every combination. The sides are in the order of a case's fields."""
    return [Case(*values) for values in product(*sides)]


def _numbers() -> Iterator[tuple[str, tuple[float, Floats]]]:
    rng, many = np.random.default_rng(0), 100_000
    chance, bell = rng.random(many), rng.normal(15, 5, many)
    yield "bell", (40, bell)
    yield "both ends", (40, 40.0 * (chance < 0.4))
    yield "long tail", (1000, rng.lognormal(math.log(10), 1, many))
    yield "salaries", (1_000_000, rng.lognormal(math.log(45_000), 0.6, many))
    yield "2% say 10", (30, 10.0 * (chance < 0.02))
    yield "1% at the top", (1000, np.where(chance < 0.01, 1000, bell))
    yield "3% at the bottom", (1000, np.where(chance < 0.03, 0, 1000 - bell))


# Each kind of plain number has its question's maximum, and a population's answers from 0 to that.
NUMBERS = {name: (top, np.clip(values, 0, top).round(2)) for name, (top, values) in _numbers()}
