"""The two kinds of noise on counts, each with its unit of account."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol

from dpsurvey.privacy.accounting import Budget
from dpsurvey.privacy.cells import GaussianCells, LaplaceCells
from dpsurvey.privacy.weighted_counts import GaussianSums, LaplaceSums


class Noise(Protocol):
    """A `loss` is an epsilon for Laplace noise, and a rho for Gaussian noise."""

    heavy_tailed: bool

    def allowance(self, budget: Budget, share: Fraction) -> Fraction: ...

    def cost(self, budget: Budget, loss: Fraction, share: Fraction) -> Fraction: ...

    def stated(self, budget: Budget, loss: Fraction) -> dict[str, float]:
        """As the fields of a group."""

    def sums(
        self, weights: tuple[int, ...], outcomes: int, loss: Fraction
    ) -> LaplaceSums | GaussianSums: ...

    def cells(self, losses: Sequence[Fraction]) -> LaplaceCells | GaussianCells: ...


class Laplace:
    heavy_tailed = True

    def allowance(self, budget: Budget, share: Fraction) -> Fraction:
        return budget.allowance(share)

    def cost(self, budget: Budget, loss: Fraction, share: Fraction) -> Fraction:
        return budget.cost(loss, share)

    def stated(self, budget: Budget, loss: Fraction) -> dict[str, float]:
        return {"epsilon": float(loss)}

    def sums(self, weights: tuple[int, ...], outcomes: int, loss: Fraction) -> LaplaceSums:
        return LaplaceSums(weights, outcomes, loss)

    def cells(self, losses: Sequence[Fraction]) -> LaplaceCells:
        return LaplaceCells(tuple(losses))


class Gaussian:
    heavy_tailed = False

    def allowance(self, budget: Budget, share: Fraction) -> Fraction:
        return budget.rho_allowance(share)

    def cost(self, budget: Budget, loss: Fraction, share: Fraction) -> Fraction:
        return budget.rho_cost(loss)

    def stated(self, budget: Budget, loss: Fraction) -> dict[str, float]:
        return {"epsilon": budget.epsilon_of(loss), "rho": float(loss)}

    def sums(self, weights: tuple[int, ...], outcomes: int, loss: Fraction) -> GaussianSums:
        return GaussianSums(weights, outcomes, loss)

    def cells(self, losses: Sequence[Fraction]) -> GaussianCells:
        return GaussianCells(tuple(losses))
