"""A regression's predictors, and the well-conditioned matrix that is made of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.errors import InvalidInput

MAX_TERMS = 400
MAX_CELLS = 50_000_000
_BLOCK_CELLS = 200_000


class NoFit(InvalidInput):
    """The data do not determine the model.

    The problem's code is `separation`, `collinear`, `no_convergence`, `too_few` or `too_large`.
    """


def no_fit(code: str, message: str) -> InvalidInput:
    return NoFit.at("regression", message, code)


@dataclass(frozen=True)
class Numeric:
    """A predictor with a number for each row, or NaN where it is missing."""

    name: str
    values: Floats

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.values)


@dataclass(frozen=True)
class Categorical:
    """A predictor with an index into `labels` for each row, or -1 where it is missing.

    Each label that occurs gets a term `name=label`, except the reference: by default the first.
    """

    name: str
    codes: Integers
    labels: Sequence[str]
    reference: int | None = None

    @property
    def known(self) -> Mask:
        return self.codes >= 0

    def split(self, used: Mask) -> tuple[int, list[int]]:
        """Return the code of the reference, and the other codes that occur in the rows `used`."""
        present: list[int] = np.unique(self.codes[used]).tolist()
        reference = present[0] if self.reference is None else self.reference
        if reference not in present:
            raise no_fit("too_few", f"no complete row is in the reference group of {self.name}")
        if len(present) == 1:
            raise no_fit("collinear", f"{self.name} is the same for everyone; leave it out")
        return reference, [code for code in present if code != reference]


Predictor = Numeric | Categorical


def _check_size(rows: int, terms: int) -> None:
    if terms > MAX_TERMS or rows * terms > MAX_CELLS:
        raise no_fit(
            "too_large",
            f"the model has {terms:,} terms and {rows:,} distinct rows; the limits are "
            f"{MAX_TERMS} terms and {MAX_CELLS:,} terms x rows. Merge or drop categories",
        )


class ModelMatrix:
    """The predictors' matrix for the rows `used`, made a block at a time to save memory.

    The fit uses a basis that is orthonormal under the rows' counts. `to_terms` converts it back.
    """

    def __init__(self, predictors: Sequence[Predictor], used: Mask, count: Floats) -> None:
        self.names = ["intercept"]
        self.references: dict[str, str] = {}
        self.rows, self._used = int(used.sum()), used
        self._columns = [(predictor, self._add_terms(predictor)) for predictor in predictors]
        people, terms = float(count.sum(where=used)), len(self.names)
        self.people = people
        if people <= terms:
            size = f"{people:.0f} complete rows"
            if not math.isclose(people, round(people)) or round(people) < self.rows:
                size = f"weighted rows with an effective size of {people:.1f}"
            raise no_fit("too_few", f"{size} cannot fit {terms} terms")

        self._centre = np.zeros(terms)
        centre = sum((count[rows] @ block for rows, block in self._centred_blocks()), self._centre)
        self._centre = np.r_[0, centre[1:] / people]
        gram = np.zeros((terms, terms))
        for rows, block in self._centred_blocks():
            gram += (block.T * (count[rows] / people)) @ block
        spread = np.maximum(np.sqrt(gram.diagonal()), 1e-150)
        values, vectors = np.linalg.eigh(gram / spread / spread[:, None])
        if values[0] < 1e-11 * values[-1]:
            parts = zip(self.names, vectors[:, 0], strict=True)
            tied = ", ".join(name for name, part in parts if abs(part) > 1e-4)
            raise no_fit(
                "collinear",
                f"these terms are collinear, so their effects cannot be told apart: {tied}. "
                "Leave one out",
            )
        self._rotation = vectors / np.sqrt(values) / spread[:, None]
        self._spread = np.r_[0, spread[1:]]
        self.to_terms: Floats = self._rotation.copy()
        self.to_terms[0] -= self._centre @ self._rotation

    def _add_terms(self, predictor: Predictor) -> list[int]:
        """Add the names of a predictor's terms. Return their codes if it is categorical."""
        if isinstance(predictor, Numeric):
            _check_size(self.rows, len(self.names) + 1)
            values = predictor.values[self._used]
            if max(values.max(), -values.min()) > 1e100:
                raise no_fit("too_large", f"{predictor.name} has a value beyond 1e100")
            if values.min() == values.max():
                raise no_fit(
                    "collinear", f"{predictor.name} is the same for everyone; leave it out"
                )
            self.names.append(predictor.name)
            return []
        reference, others = predictor.split(self._used)
        _check_size(self.rows, len(self.names) + len(others))
        self.references[predictor.name] = predictor.labels[reference]
        self.names += [f"{predictor.name}={predictor.labels[code]}" for code in others]
        return others

    def _centred_blocks(self) -> Iterator[tuple[Integers, Floats]]:
        size = _BLOCK_CELLS // len(self.names)
        for start in range(0, len(self._used), size):
            rows = start + np.flatnonzero(self._used[start : start + size])
            columns = [
                p.values[rows] if isinstance(p, Numeric) else p.codes[rows, None] == codes
                for p, codes in self._columns
            ]
            if len(rows):
                yield rows, np.column_stack([np.ones(len(rows)), *columns]) - self._centre

    def blocks(self) -> Iterator[tuple[Integers, Floats]]:
        """Yield the row numbers of each block, with those rows of the basis."""
        for rows, block in self._centred_blocks():
            yield rows, block @ self._rotation

    def involved(self, direction: Floats) -> list[str]:
        """Name the terms, other than the intercept, that move along a direction of the basis."""
        moves = np.abs(self.to_terms @ direction) * self._spread
        return [n for n, move in zip(self.names, moves, strict=True) if move > 0.1 * moves.max()]
