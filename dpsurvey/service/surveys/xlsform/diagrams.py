"""Sets of respondents, as binary decision diagrams.

Each set is a number, and two sets are the same exactly if their numbers are. So a condition can be
compared with skip logic over all possible answers, without listing them.
"""

from collections.abc import Iterable
from functools import reduce

People = int
NOBODY, EVERYBODY = 0, 1
MAX_STEPS = 2_000_000


class TooIntricate(Exception):
    """Comparing the form's conditions would take too long."""


class Diagrams:
    def __init__(self) -> None:
        # A node is a variable, the set where that is false, and the set where it is true.
        self._nodes = [(-1, NOBODY, NOBODY), (-1, EVERYBODY, EVERYBODY)]
        self._shares, self._steps = [0.0, 1.0], 0
        self._numbers: dict[tuple[int, People, People], People] = {}
        self._chosen: dict[tuple[People, People, People], People] = {}

    def _node(self, variable: int, low: People, high: People) -> People:
        if low == high:
            return low
        if (node := (variable, low, high)) not in self._numbers:
            self._numbers[node] = len(self._nodes)
            self._nodes.append(node)
            self._shares.append((self._shares[low] + self._shares[high]) / 2)
        return self._numbers[node]

    def _choose(self, test: People, then: People, otherwise: People) -> People:
        """Return those of `then` who are in `test`, with those of `otherwise` who are not."""
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise TooIntricate
        if test == EVERYBODY or then == otherwise:
            return then
        if test == NOBODY:
            return otherwise
        if (then, otherwise) == (EVERYBODY, NOBODY):
            return test
        if (key := (test, then, otherwise)) not in self._chosen:
            nodes = [self._nodes[own] for own in key]
            top = max(nodes)[0]
            a, b, c = (n if n[0] == top else (top, k, k) for n, k in zip(nodes, key, strict=True))
            low, high = self._choose(a[1], b[1], c[1]), self._choose(a[2], b[2], c[2])
            self._chosen[key] = self._node(top, low, high)
        return self._chosen[key]

    def unknown(self) -> People:
        """Return a new set that is independent of all others."""
        return self._node(len(self._nodes), NOBODY, EVERYBODY)

    def split(self, count: int) -> list[People]:
        """Divide everybody among this many new sets, none of which is empty."""
        bits = [self.unknown() for _ in range((count - 1).bit_length())]

        def halves(size: int, depth: int) -> list[People]:
            if size == 1:
                return [EVERYBODY]
            bit, half = bits[depth], size // 2
            first = [self.all([bit, own]) for own in halves(half, depth - 1)]
            return first + [self.without(own, bit) for own in halves(size - half, depth - 1)]

        return halves(count, len(bits) - 1)

    def all(self, sets: Iterable[People]) -> People:
        return reduce(lambda one, other: self._choose(one, other, NOBODY), sets, EVERYBODY)

    def any(self, sets: Iterable[People]) -> People:
        return reduce(lambda one, other: self._choose(one, EVERYBODY, other), sets, NOBODY)

    def without(self, people: People, others: People) -> People:
        return self._choose(others, NOBODY, people)

    def within(self, people: People, others: People) -> bool:
        return self.without(people, others) == NOBODY

    def share(self, people: People) -> float:
        """Return a size by which to compare sets. A set is never smaller than a part of it."""
        return self._shares[people]
