"""Counting reports by subgroup, for the releases that are split by a plain question."""

from collections.abc import Collection, Iterator

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import scan
from dpsurvey.store import Transaction


def count(
    transaction: Transaction, stored: StoredSurvey, pairs: Collection[tuple[int, int]]
) -> Iterator[tuple[int, int, Integers]]:
    """Count reports by subgroup, for each pair of a splitting item and an item to be split.

    Stored tallies hold one item each, so this reads every report, once for all the pairs. For each
    block it yields each pair with rows of (subgroup, level, outcome, people). It ignores the seal.
    It counts those whom the estimates leave out too, as a release's guarantee takes all to be in.
    """
    survey, items = stored.survey, [item for pair in pairs for item in pair]
    for block in scan.blocks(transaction, stored, items, everybody=True) if pairs else ():
        for by, item in pairs:
            shape = (survey.items[by].outcomes, len(survey.levels), survey.items[item].outcomes)
            places = (block.outcomes[by], block.level, block.outcomes[item])
            found, inverse = np.unique(np.ravel_multi_index(places, shape), return_inverse=True)
            people = np.bincount(inverse, block.count).astype(np.intp)
            yield by, item, np.column_stack([*np.unravel_index(found, shape), people])
