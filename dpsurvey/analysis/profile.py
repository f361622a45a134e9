"""Profile-likelihood intervals and tests for a regression's coefficients."""

import math

import numpy as np

from dpsurvey.analysis.objective import SATURATED, Objective, Point
from dpsurvey.analysis.tally import Z95, Floats

_MAX_STEPS = 40


class Profile:
    """The highest objective when one coefficient, `term @ place`, is held and the others are free.

    A fall in the objective is scaled by the model's variance over the given `variance`. Near the
    top, the profile of estimating equations then agrees with their sandwich error.
    """

    def __init__(self, objective: Objective, top: Point, term: Floats, variance: float) -> None:
        self._objective, self._top, self._term = objective, top, term
        along = np.linalg.solve(top.information, term)
        self._path = along / (term @ along)
        self._free = np.linalg.svd(term[None])[2][1:].T
        self._scale, self._se = float(term @ along) / variance, math.sqrt(variance)

    def _climb(self, place: Floats) -> Point:
        point, free = self._objective.at(place), self._free
        for _ in range(_MAX_STEPS if free.size else 0):
            values, vectors = np.linalg.eigh(free.T @ point.information @ free)
            slope = point.gradient @ free @ vectors
            move = slope / np.maximum(np.abs(values), 1e-9)
            if slope @ move < 1e-7:
                break
            step = free @ vectors @ move / max(1, float(np.linalg.norm(move)))
            for _ in range(_MAX_STEPS):
                if (new := self._objective.at(point.place + step)).height >= point.height:
                    break
                step /= 2
            else:
                break
            point = new
        return point

    def _z(self, point: Point) -> float:
        return math.sqrt(max(2 * self._scale * (self._top.height - point.height), 0))

    def z_at(self, offset: float) -> float:
        """Return the root of the likelihood-ratio statistic at `offset` from the estimate."""
        return self._z(self._climb(self._top.place + offset * self._path))

    def reach(self, side: int) -> float:
        """Return how far the 95% interval goes up (1) or down (-1), which may be infinitely far."""
        near, far, distance = 0.0, math.inf, Z95 * self._se
        inside, path = self._top.place, side * self._path
        # The basis is orthonormal, so this is a move of all log-odds far past saturation.
        furthest = 5 * SATURATED / float(np.linalg.norm(path))
        for _ in range(_MAX_STEPS):
            point = self._climb(inside + (distance - near) * path)
            z = self._z(point)
            if abs(z - Z95) < 1e-4 or far - near < 1e-5 * self._se:
                break
            rate = -self._scale * float(point.gradient @ path) / max(z, 1e-9)
            if z > Z95:
                far = distance
            elif math.isinf(far) and distance > furthest:
                return math.inf
            else:
                path = (point.place - inside) / (distance - near)
                near, inside = distance, point.place
            guess = distance + (Z95 - z) / rate if rate > 0 else math.inf
            distance = min(guess if near < guess < far else (near + far) / 2, 2 * distance)
        return distance
