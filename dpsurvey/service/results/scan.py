"""Reading a survey's reports into arrays that hold only the items that are wanted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Floats
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store import Transaction

_BLOCK_CELLS = 100_000
_LEVEL = "int16"


@dataclass(frozen=True)
class ReportBlock:
    """Reports as columns, with `outcomes` by item number. Row i stands for `count[i]` people."""

    level: Integers
    outcomes: dict[int, Integers]
    count: Floats


def blocks(
    transaction: Transaction, stored: StoredSurvey, items: Sequence[int]
) -> Iterator[ReportBlock]:
    """Yield the reports in blocks of bounded size, merging a block's rows that are alike."""
    items = list(dict.fromkeys(items))
    # The first item is picked twice, because `itemgetter` of a single index returns no tuple.
    pick, reports = itemgetter(*items, items[0]), transaction.responses.reports(stored.key)
    while True:
        seen: Counter[tuple[int, ...]] = Counter()
        for report, count in islice(reports, _BLOCK_CELLS // (len(items) + 2)):
            seen[report.level, *pick(report.outcomes)] += count
        if not seen:
            return
        level, *columns, _ = np.array(list(seen), dtype=np.intp).T
        outcomes = dict(zip(items, columns, strict=True))
        yield ReportBlock(level, outcomes, np.array(list(seen.values()), dtype=float))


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
