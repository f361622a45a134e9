"""Finding a few people who are all that sets two lists of groups apart."""

import numpy as np

from dpsurvey.analysis.rows import Mask
from dpsurvey.analysis.tally import Floats


def thin_cut(table: Floats, least: int) -> Mask | None:
    """Columns which, taken together, differ from some set of rows by 1 to `least` - 1 people.

    `table` counts the same people by two groupings. Those columns' total minus those rows' total
    would be about the few who are in only one of the two. Rows and columns are the nodes of a
    graph whose edges are the cells, so this is Stoer and Wagner's search for a minimum cut.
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
        # No cut between a node and the one before it is lighter than the node's ties.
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
