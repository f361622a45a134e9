"""Reading a survey's reports into arrays that hold only the items that are wanted."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Floats
from dpsurvey.model.responses import Report
from dpsurvey.model.selection import Part
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.store import Transaction

_BLOCK_CELLS = 100_000
_LEVEL = "int16"


@dataclass(frozen=True)
class ReportBlock:
    """Reports as columns, with `outcomes` by item number. Row i stands for `count[i]` people."""

    level: Integers
    outcomes: dict[int, Integers]
    count: Floats

    def where(self, rows: Integers, items: Iterable[int]) -> "ReportBlock":
        outcomes = {item: self.outcomes[item][rows] for item in items}
        return ReportBlock(self.level[rows], outcomes, self.count[rows])


def counting(stored: StoredSurvey) -> Callable[[Report], bool]:
    """Return a test of whether a report meets the conditions of the survey's cuts."""
    survey = stored.survey
    allowed = []
    for own in stored.cuts.only:
        outcomes = Part({own.question: own.answers}).outcomes(survey.by_id[own.question])
        allowed.append((survey.item_numbers[own.question][0], set(outcomes)))
    return lambda report: all(report.outcomes[item] in outcomes for item, outcomes in allowed)


def blocks(
    transaction: Transaction, stored: StoredSurvey, items: Sequence[int], everybody: bool = False
) -> Iterator[ReportBlock]:
    """Yield the reports in blocks of bounded size, merging a block's rows that are alike.

    Those whom the survey's cuts do not count are left out, unless `everybody` is set.
    """
    items = list(dict.fromkeys(items))
    # The first item is picked twice, because `itemgetter` of a single index returns no tuple.
    pick, reports = itemgetter(*items, items[0]), transaction.responses.reports(stored.key)
    if stored.cuts.only and not everybody:
        is_counted = counting(stored)
        reports = (own for own in reports if is_counted(own[0]))
    while True:
        seen: Counter[tuple[int, ...]] = Counter()
        for report, count in islice(reports, _BLOCK_CELLS // (len(items) + 2)):
            seen[report.level, *pick(report.outcomes)] += count
        if not seen:
            return
        level, *columns, _ = np.array(list(seen), dtype=np.intp).T
        outcomes = dict(zip(items, columns, strict=True))
        yield ReportBlock(level, outcomes, np.array(list(seen.values()), dtype=float))


def snapshot_of(survey: Survey, found: Iterable[ReportBlock]) -> Snapshot:
    """Tally the items that the blocks have."""
    cells = defaultdict[int, Counter[tuple[int, int]]](Counter)
    for block in found:
        for item, outcomes in block.outcomes.items():
            size = survey.items[item].outcomes
            kinds, kind = np.unique(
                block.level.astype(np.intp) * size + outcomes, return_inverse=True
            )
            for own, count in zip(kinds.tolist(), np.bincount(kind, block.count), strict=True):
                cells[item][divmod(own, size)] += round(count)
    return Snapshot(survey, dict(cells))


def combinations(block: ReportBlock, items: Iterable[int]) -> Integers:
    """Number the combinations of these items' outcomes that occur, and return each row's."""
    number = np.zeros(len(block.count), dtype=np.intp)
    for outcomes in (block.outcomes[item].astype(np.intp) for item in items):
        number = np.unique(number * (outcomes.max(initial=0) + 1) + outcomes, return_inverse=True)[
            1
        ]
    return number


def as_one_block(
    transaction: Transaction, stored: StoredSurvey, items: Sequence[int]
) -> ReportBlock:
    """Read all the reports into one block, with each item in the narrowest type that holds it."""
    kinds = {n: np.min_scalar_type(-stored.survey.items[n].outcomes - 1) for n in items}
    levels, counts = bytearray(), bytearray()
    outcomes = {item: bytearray() for item in items}
    for block in blocks(transaction, stored, items):
        levels += block.level.astype(_LEVEL).tobytes()
        counts += block.count.tobytes()
        for item, held in outcomes.items():
            held += block.outcomes[item].astype(kinds[item]).tobytes()
    return ReportBlock(
        np.frombuffer(levels, _LEVEL),
        {item: np.frombuffer(held, kinds[item]) for item, held in outcomes.items()},
        np.frombuffer(counts),
    )
