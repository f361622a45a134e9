"""A regression's predictors, and the well-conditioned matrix that is made of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.errors import InvalidInput

MOST_TERMS = 400
MOST_CELLS = 50_000_000


class NoFit(InvalidInput):
    """The data do not determine the model.

    The problem's code is `separation`, `collinear`, `no_convergence`, `too_few` or `too_large`.
    """


def no_fit(code: str, message: str) -> InvalidInput:
    return NoFit.at("regression", message, code)


@dataclass(frozen=True)
class Numeric:
    """One value for each row; NaN is missing."""

    name: str
    values: Floats

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.values)


@dataclass(frozen=True)
class Categorical:
    """One index into `labels` for each row; -1 is missing.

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
        """The reference, and the other labels that occur in the rows used."""
        present: list[int] = np.unique(self.codes[used]).tolist()
        reference = present[0] if self.reference is None else self.reference
        if reference not in present:
            raise no_fit("too_few", f"no complete row is in the reference group of {self.name}")
        if len(present) == 1:
            raise no_fit("collinear", f"{self.name} is the same for everyone; leave it out")
        return reference, [code for code in present if code != reference]


Predictor = Numeric | Categorical


@dataclass(frozen=True)
class ModelMatrix:
    """`basis` is orthonormal under the rows' weights; `to_terms` undoes that for coefficients."""

    names: list[str]
    references: dict[str, str]
    basis: Floats
    to_terms: Floats
    spread: Floats

    def involved(self, direction: Floats) -> list[str]:
        """The terms, other than the intercept, that move along a direction of the basis."""
        moves = np.abs(self.to_terms @ direction) * self.spread
        return [n for n, move in zip(self.names, moves, strict=True) if move > 0.1 * moves.max()]


def _check_size(rows: int, terms: int) -> None:
    if terms > MOST_TERMS or rows * terms > MOST_CELLS:
        raise no_fit(
            "too_large",
            f"the model has {terms:,} terms and {rows:,} distinct rows; the limits are "
            f"{MOST_TERMS} terms and {MOST_CELLS:,} terms x rows. Merge or drop categories",
        )


def model_matrix(predictors: Sequence[Predictor], used: Mask, count: Floats) -> ModelMatrix:
    """The matrix of the rows `used`, which stand for `count` people each."""
    names, references, columns = ["intercept"], {}, [np.ones(len(count))]
    for predictor in predictors:
        if isinstance(predictor, Numeric):
            _check_size(len(count), len(names) + 1)
            values = predictor.values[used]
            if np.abs(values).max() > 1e100:
                raise no_fit("too_large", f"{predictor.name} has a value beyond 1e100")
            if values.min() == values.max():
                raise no_fit(
                    "collinear", f"{predictor.name} is the same for everyone; leave it out"
                )
            names.append(predictor.name)
            columns.append(values)
        else:
            reference, others = predictor.split(used)
            _check_size(len(count), len(names) + len(others))
            references[predictor.name] = predictor.labels[reference]
            names += [f"{predictor.name}={predictor.labels[code]}" for code in others]
            codes = predictor.codes[used]
            columns += [(codes == code).astype(float) for code in others]
    if count.sum() <= len(names):
        raise no_fit("too_few", f"{count.sum():.0f} complete rows cannot fit {len(names)} terms")

    matrix, weights = np.column_stack(columns), count / count.sum()
    centre = np.r_[0, weights @ matrix[:, 1:]]
    matrix -= centre
    spread = np.maximum(np.sqrt(weights @ matrix**2), 1e-150)
    matrix /= spread
    values, vectors = np.linalg.eigh((matrix.T * weights) @ matrix)
    if values[0] < 1e-11 * values[-1]:
        tied = [n for n, part in zip(names, vectors[:, 0], strict=True) if abs(part) > 1e-4]
        raise no_fit(
            "collinear",
            f"these terms are collinear, so their effects cannot be told apart: {', '.join(tied)}."
            " Leave one out",
        )
    rotation = vectors / np.sqrt(values)
    to_terms = rotation / spread[:, None]
    to_terms[0] -= centre @ to_terms
    return ModelMatrix(names, references, matrix @ rotation, to_terms, np.r_[0, spread[1:]])
