"""Which rows a computation runs on, at what epsilon, and how the results are combined."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.errors import InvalidInput
from dpsurvey.personalized.columns import Floats, same_length
from dpsurvey.privacy import noise

# A computation takes (rows, epsilon, size). Its result must be epsilon-DP and comparable between
# groups of any size. `size` is public and stands in for len(rows), which sampling makes private.
Computation = Callable[[NDArray[Any], float, float], ArrayLike]


@dataclass(frozen=True, eq=False)
class Group:
    """The rows, by number, that one run of the computation may see."""

    rows: NDArray[np.intp] = field(repr=False)
    epsilon: float
    size: float
    weight: float = 1.0
    round: int = 1
    chances: Floats | None = field(default=None, repr=False)  # of keeping each row

    def draw(self) -> NDArray[np.intp]:
        return self.rows if self.chances is None else self.rows[noise.coins(self.chances)]


@dataclass(frozen=True, eq=False)
class Plan:
    """The groups of rows to run on, as made by `partition`, `minimum`, `threshold` or `sample`.

    A plan depends only on the epsilons, so it is as public as they are. `spent[i]` is what one
    `run` costs row i, and never exceeds the row's epsilon. The groups' weights add up to 1.
    """

    groups: tuple[Group, ...]
    spent: Floats = field(repr=False)

    def run(self, rows: ArrayLike, computation: Computation) -> Any:
        """Run `computation(rows, epsilon, size)` on each group, and return the weighted mean.

        If the computation has a `check(rows)`, that sees the whole table first. Bad input is then
        refused before any noise is drawn, whichever rows are sampled.
        """
        try:
            table = np.asarray(rows)
        except ValueError:
            raise InvalidInput.at("rows", "must all have the same length") from None
        same_length("rows", len(table) if table.ndim else 0, len(self.spent))
        if check := getattr(computation, "check", None):
            check(table)
        results = [computation(table[g.draw()], g.epsilon, g.size) for g in self.groups]
        weights = [group.weight for group in self.groups]
        combined = np.average(np.asarray(results, dtype=float), axis=0, weights=weights)
        return combined if combined.ndim else float(combined)
