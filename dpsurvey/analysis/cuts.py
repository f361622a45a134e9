"""Finding subgroups whose estimates, subtracted from each other, would describe too few people."""

import numpy as np

from dpsurvey.analysis.rows import Mask
from dpsurvey.analysis.tally import Floats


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
