"""Laplace and Gaussian noise on counts, behind the same methods.

A `loss` is what a mechanism runs at: an epsilon for Laplace noise, and a rho for Gaussian noise.
`stated` gives a loss as the fields of a `ReleaseGroup`.
"""

from fractions import Fraction

from dpsurvey.privacy.accounting import Budget
from dpsurvey.privacy.cells import GaussianCells, LaplaceCells
from dpsurvey.privacy.weighted_counts import GaussianSums, LaplaceSums


class Laplace:
    heavy_tailed = True
    sums, cells = LaplaceSums, LaplaceCells

    def allowance(self, budget: Budget, share: Fraction) -> Fraction:
        return budget.allowance(share)

    def cost(self, budget: Budget, loss: Fraction, share: Fraction) -> Fraction:
        return budget.cost(loss, share)

    def stated(self, budget: Budget, loss: Fraction) -> dict[str, float]:
        return {"epsilon": float(loss)}


class Gaussian:
    heavy_tailed = False
    sums, cells = GaussianSums, GaussianCells

    def allowance(self, budget: Budget, share: Fraction) -> Fraction:
        return budget.rho_allowance(share)

    def cost(self, budget: Budget, loss: Fraction, share: Fraction) -> Fraction:
        return budget.rho_cost(loss)

    def stated(self, budget: Budget, loss: Fraction) -> dict[str, float]:
        return {"epsilon": budget.epsilon_of(loss), "rho": float(loss)}


Noise = Laplace | Gaussian
