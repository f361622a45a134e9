"""Personalized differential privacy for any table whose rows each have an epsilon.

A result is epsilon_i-DP for row i. Two tables are neighbours if one row's values are replaced and
its epsilon stays, so the epsilons and the number of rows are public. Every call that takes the rows
spends again, and nothing here keeps a ledger. Only the names in `__all__` are public.
"""

from dpsurvey.personalized.baselines import minimum, sample, threshold
from dpsurvey.personalized.capped import capped_count
from dpsurvey.personalized.computations import Count, LinearSVM, LogisticRegression
from dpsurvey.personalized.exponential import pe_count, pe_median
from dpsurvey.personalized.partitioning import partition
from dpsurvey.personalized.plan import Plan

__all__ = [
    "Count",
    "LinearSVM",
    "LogisticRegression",
    "Plan",
    "capped_count",
    "minimum",
    "partition",
    "pe_count",
    "pe_median",
    "sample",
    "threshold",
]
