"""Finding subgroups whose estimates, subtracted from each other, would describe too few people."""

from collections.abc import Collection, Sequence

import numpy as np

from dpsurvey.analysis.rows import Mask
from dpsurvey.analysis.tally import Floats


def withheld(
    sizes: Sequence[int], least: int, already: Collection[int] = (), rank: Sequence[int] = ()
) -> set[int]:
    """Choose the subgroups to withhold: those in `already`, and those with too few people.

    Subtracting the subgroups shown from the whole gives all the withheld ones together, so the next
    smallest are withheld too, until together they have enough people or no subgroup is left. With
    `rank`, those are the next by that, and not by their sizes.
    """
    hidden = {*already, *(number for number, size in enumerate(sizes) if 0 < size < least)}
    total = sum(sizes[number] for number in hidden)
    for number in sorted(set(range(len(sizes))) - hidden, key=lambda n: ((rank or sizes)[n], n)):
        if sizes[number] and 0 < total < least:
            hidden.add(number)
            total += sizes[number]
    return hidden


def find_small_difference(table: Floats, least: int) -> Mask | None:
    """Find columns that together differ from some set of rows by 1 to `least` - 1 people, if any.

    `table` counts the same people by two groupings. Subtracting those rows' total from those
    columns' would expose the few who are in only one of the two. Rows and columns are the nodes of
    a graph whose edges are the cells, so this is Stoer and Wagner's search for a minimum cut.
    """
    rows, columns = table.shape
    weights = np.block([[np.zeros((rows, rows)), table], [table.T, np.zeros((columns, columns))]])
    members, alive = np.eye(rows + columns, dtype=bool), np.ones(rows + columns, dtype=bool)
    while alive.sum() > 1:
        ties, order = np.where(alive, 0.0, -np.inf), []
        for _ in range(alive.sum()):
            node = int(ties.argmax())
            order.append((node, ties[node]))
            ties += weights[node]
            ties[node] = -np.inf
        last, cut = order[-1]
        if 0 < cut < least:
            return np.asarray(members[last, rows:])
        # Merge nodes that are so strongly linked that no small cut can separate them.
        kept = order[0][0]
        for node, tie in order[1:]:
            if tie < least:
                kept = node
                continue
            weights[kept] += weights[node]
            weights[:, kept] += weights[:, node]
            members[kept] |= members[node]
            alive[node] = False
        if not cut:
            alive[last] = False
    return None
