"""The designs by which reports were collected elsewhere, each with its true epsilon.

A yes/no design is its pair a = P(report yes | yes) and b = P(report yes | no). Every parameter
is one number for all rows, or an array with one number for each row.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.analysis.tally import Floats
from dpsurvey.errors import InvalidInput, Problem

MIN_EPSILON, MAX_EPSILON = 0.01, 10
MAX_OUTCOMES = 1000
_MIN_GAP = 1e-6


class BadParameter(InvalidInput):
    """A parameter has an impossible value; `index` is the first such row, if it has rows."""

    index: int | None = None


@dataclass(frozen=True)
class Scheme:
    """How reports collected elsewhere were randomized: one a and b for all rows, or for each row.

    With more than two outcomes, a is the chance that the true one is reported, and b that of each
    other one. A NaN marks a row whose design is unknown.
    """

    a: Floats
    b: Floats
    outcomes: int = 2

    @property
    def epsilon(self) -> float | None:
        """The largest privacy loss of any row; None if a report can prove the answer."""
        known = ~np.isnan(self.a + self.b)
        a, b = self.a[known], self.b[known]
        if self.outcomes == 2:
            a, b = np.r_[a, 1 - a], np.r_[b, 1 - b]
        if not a.size or min(a.min(), b.min()) <= 0:
            return None
        return float(np.abs(np.log(a / b)).max())


@dataclass(frozen=True)
class Classic:
    """A named design: how it is run, what describes it, and its a and b."""

    summary: str
    required: tuple[str, ...]
    chances: Callable[..., tuple[ArrayLike, ArrayLike]]
    optional: tuple[str, ...] = ()


def _truth_or_chance(p: Floats, chance: Floats) -> tuple[Floats, Floats]:
    # In this form a certain yes comes out as exactly 1, so `Scheme.epsilon` is rightly None.
    return 1 - (1 - p) * (1 - chance), (1 - p) * chance


def _forced(forced_yes: Floats, forced_no: Floats) -> tuple[Floats, Floats]:
    _refuse(forced_yes + forced_no > 1, "forced_yes", "the two forced chances add up to over 1")
    return 1 - forced_no, forced_yes


CLASSICS = {
    "warner": Classic(
        "the statement with chance p, else its negation", ("p",), lambda p: (p, 1 - p)
    ),
    "two-coin": Classic(
        "the truth with chance p, else yes with chance second_coin (by default also p)",
        ("p",),
        lambda p, second_coin=None: _truth_or_chance(p, p if second_coin is None else second_coin),
        optional=("second_coin",),
    ),
    "forced-response": Classic(
        "yes with chance forced_yes, no with chance forced_no, else the truth",
        ("forced_yes", "forced_no"),
        _forced,
    ),
    "unrelated-question": Classic(
        "the question with chance p, else a harmless one of known prevalence",
        ("p", "prevalence"),
        lambda p, prevalence: _truth_or_chance(p, prevalence),
    ),
    "crosswise": Classic(
        "yes means the same answer as to a harmless question of prevalence p",
        ("p",),
        lambda p: (p, 1 - p),
    ),
    "triangular": Classic(
        "yes means a yes to this or to a harmless question of prevalence p",
        ("p",),
        lambda p: (1, p),
    ),
    "direct": Classic("no randomization", (), lambda: (1, 0)),
}
_BY_CHANCES = Classic(
    "any a and b",
    ("p_yes_if_yes", "p_yes_if_no"),
    lambda p_yes_if_yes, p_yes_if_no: (p_yes_if_yes, p_yes_if_no),
)


def _refuse(wrong: NDArray[np.bool_], field: str, message: str) -> None:
    if wrong.any():
        error = BadParameter(Problem(field, message))
        error.index = int(wrong.argmax()) if wrong.ndim else None
        raise error


def _numbers(field: str, value: ArrayLike, low: float, high: float) -> Floats:
    try:
        numbers = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise InvalidInput.at(field, "must be a number, or one number for each row") from None
    if numbers.ndim > 1 or (numbers.ndim == 0 and np.isnan(numbers)):
        raise InvalidInput.at(field, "must be a number, or one number for each row")
    _refuse((numbers < low) | (numbers > high), field, f"must be from {low} to {high}")
    return numbers


def check_names(name: str | None, given: list[str]) -> Classic | None:
    """Check that the `given` parameters fit the design, and return it, or None for an epsilon."""
    if name is None and not given:
        raise InvalidInput.at(
            "design", "say how the answers were randomized: by name, by epsilon, or by a and b"
        )
    classic = None if name is None and "epsilon" in given else _BY_CHANCES
    if name is not None:
        classic = CLASSICS.get(name)
        if classic is None:
            raise InvalidInput.at("design", f"must be one of {', '.join(CLASSICS)}")
    required, optional = (classic.required, classic.optional) if classic else (("epsilon",), ())
    title = f"the {name} design" if name else "epsilon" if classic is None else "a and b"
    for field in given:
        if field not in required + optional:
            lacking = name is None and field not in _BY_CHANCES.required
            raise InvalidInput.at(
                field, "needs the name of a design" if lacking else f"does not go with {title}"
            )
    for field in required:
        if field not in given:
            raise InvalidInput.at(field, f"is needed for {title}")
    return classic


def scheme_of(name: str | None, parameters: Mapping[str, ArrayLike], outcomes: int = 2) -> Scheme:
    """Build a design from its name and parameters or, with no name, from epsilon or a and b."""
    classic = check_names(name, list(parameters))
    if not isinstance(outcomes, int | np.integer) or not 2 <= outcomes <= MAX_OUTCOMES:
        raise InvalidInput.at("outcomes", f"must be a whole number from 2 to {MAX_OUTCOMES}")
    if classic is None:
        odds = np.exp(_numbers("epsilon", parameters["epsilon"], MIN_EPSILON, MAX_EPSILON))
        total = odds + outcomes - 1
        return Scheme(np.asarray(odds / total), np.asarray(1 / total), outcomes)
    if outcomes != 2 and name != "direct":
        raise InvalidInput.at("outcomes", "this design has two outcomes; use epsilon for more")
    values = {field: _numbers(field, value, 0, 1) for field, value in parameters.items()}
    if len({len(value) for value in values.values() if value.ndim}) > 1:
        raise InvalidInput.at("design", "its parameters have different numbers of rows")
    a, b = np.broadcast_arrays(*(np.asarray(c, dtype=float) for c in classic.chances(**values)))
    _refuse(
        np.abs(a - b) < _MIN_GAP,
        next(iter(values), "design"),
        "a yes is then as likely whatever the truth, so the reports say nothing",
    )
    return Scheme(a, b, outcomes)
