"""A survey of every question type, with simulated people whose true answers are known."""

import numpy as np
from scipy.special import expit

from tests.support.api import CAUGHT, COPIED, DRINKS, HOURS, SCHOOL, USED, store_reports

YEAR = {"id": "year", "type": "scale", "text": "Your year", "randomized": False}
YEAR |= {"options": ["First", "Second", "Third"], "optional": True}
AGE = {"id": "age", "type": "number", "text": "Your age", "randomized": False}
AGE |= {"min": 16, "max": 60, "optional": True}
QUESTIONS = [COPIED, CAUGHT, DRINKS, USED, HOURS, SCHOOL, YEAR, AGE]
OUTCOMES = [2, 3, 4, 2, 2, 2]


def people(count, seed=0):
    """Rows of a level and each item's report. Science and the young copy more."""
    rng = np.random.default_rng(seed)
    school, year = rng.integers(0, 2, count), rng.choice(4, count, p=[0.35, 0.3, 0.3, 0.05])
    age = rng.integers(18, 30, count) + 2 * school
    copied = rng.random(count) < expit(-1 + school - 0.05 * (age - 24))
    truths = [
        ~copied,
        np.where(copied, rng.random(count) > 0.3, 2),
        rng.choice(4, count, p=[0.4, 0.3, 0.2, 0.1]),
        rng.random(count) > np.where(copied, 0.7, 0.2),
        rng.random(count) > 0.3,
        rng.random(count) > 0.3 + 0.3 * school,
    ]
    level = rng.choice(4, count, p=[0.1, 0.2, 0.4, 0.3])
    odds, reports = np.array([2, 3, 9, 19])[level], []
    for truth, k in zip(truths, OUTCOMES, strict=True):
        kept = rng.random(count) < odds / (odds + k - 1)
        reports.append(np.where(kept, truth, (truth + rng.integers(1, k, count)) % k))
    position = np.where(rng.random(count) < 0.03, 4401, 100 * (age - 16))
    return np.column_stack([level, *reports, school, year, position])


def open_study(api, store, count=1500, **settings):
    api.open(*QUESTIONS, **settings)
    rows = people(count)
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    store_reports(store, api.slug, dict(zip(map(tuple, distinct.tolist()), counts, strict=True)))
    return rows
