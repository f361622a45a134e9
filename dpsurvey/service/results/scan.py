"""One pass over a survey's reports, as arrays of only the items that are wanted."""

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
class Block:
    """Row i stands for `count[i]` people. `outcomes` is keyed by item number."""

    level: Integers
    outcomes: dict[int, Integers]
    count: Floats


def blocks(transaction: Transaction, stored: StoredSurvey, items: Sequence[int]) -> Iterator[Block]:
    """In steady memory. Within a block, reports that agree on these items are one row."""
    items = list(dict.fromkeys(items))
    # The first item is picked twice so that one item also gives a tuple.
    pick, reports = itemgetter(*items, items[0]), transaction.responses.reports(stored.key)
    while True:
        seen: Counter[tuple[int, ...]] = Counter()
        for report, count in islice(reports, _BLOCK_CELLS // (len(items) + 2)):
            seen[report.level, *pick(report.outcomes)] += count
        if not seen:
            return
        level, *columns, _ = np.array(list(seen), dtype=np.intp).T
        outcomes = dict(zip(items, columns, strict=True))
        yield Block(level, outcomes, np.array(list(seen.values()), dtype=float))


def columns(transaction: Transaction, stored: StoredSurvey, items: Sequence[int]) -> Block:
    """All blocks as one, with each column in the narrowest signed type that holds it."""
    kinds = {n: np.min_scalar_type(-stored.survey.items[n].outcomes - 1) for n in items}
    levels, counts = bytearray(), bytearray()
    outcomes = {item: bytearray() for item in items}
    for block in blocks(transaction, stored, items):
        levels += block.level.astype(_LEVEL).tobytes()
        counts += block.count.tobytes()
        for item, held in outcomes.items():
            held += block.outcomes[item].astype(kinds[item]).tobytes()
    return Block(
        np.frombuffer(levels, _LEVEL),
        {item: np.frombuffer(held, kinds[item]) for item, held in outcomes.items()},
        np.frombuffer(counts),
    )
