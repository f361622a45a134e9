"""Turning the noisy sums of a joint release into its shares. Nothing else of the data is read.

An item's counts for everybody can come from its own block and from the rows of each split. They are
averaged by their precision, and the rows are then moved equally until they add up to that. This is
the least-squares estimate, so it narrows both.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.tally import Z95, Floats
from dpsurvey.model.estimates import summarise
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import ReleasedSubgroup
from dpsurvey.service.publishing.joint.layout import Layout
from dpsurvey.service.publishing.kept_counts import with_counts
from dpsurvey.service.results import seal

NoisySums = Sequence[Sequence[Sequence[Sequence[int]]]]  # block x row x item or counter x outcome


def _adding_up(rows: Floats, total: Floats | float) -> Floats:
    return np.asarray(rows + (total - rows.sum(axis=0)) / len(rows))


def _tilted(mix: Floats, noisiness: Floats, found: float) -> Floats:
    """Move a mix of levels towards the most or least noisy, until its mean noisiness is `found`."""
    usual = float(mix @ noisiness)
    end = np.argmax(noisiness) if found > usual else np.argmin(noisiness)
    way = float(np.clip((found - usual) / ((noisiness[end] - usual) or 1), 0, 1))
    return np.asarray((1 - way) * mix + way * np.eye(len(mix))[end])


def size_margin(layout: Layout, by: Question) -> float:
    return float(Z95 * layout.size_variance(by.id) ** 0.5)


class Description:
    def __init__(self, layout: Layout, noisy: NoisySums) -> None:
        self._layout, self._contents = layout, layout.contents
        # These are row x outcome, in people, less the mean over the outcomes.
        self._centred: dict[tuple[int, str | None], Floats] = {}
        self._everybody: dict[str, dict[str, Any]] = {}
        counted: dict[str | None, list[Floats]] = {}
        for placed, rows in zip(layout.blocks, noisy, strict=True):
            block = placed.block
            sums = [np.array(own, float) for own in zip(*rows, strict=True)]
            sums = [own - own.mean(axis=1, keepdims=True) for own in sums]
            for item, own in zip(placed.items, sums, strict=False):
                self._centred[item, placed.by] = own / block.unit
            if block.counters:
                counted[placed.by] = [
                    own[:, 0] / block.counters[0][0] for own in sums[block.items :]
                ]
        self._subgroups = {by.id: self._people(by, *counted[by.id]) for by in self._contents.by}

    def _people(self, by: Question, *counted: Floats) -> list[tuple[float, Floats]]:
        """Return each subgroup's size, and the mix of levels that its noisiness suggests."""
        people, mix = self._contents.people, self._contents.mix
        sizes = _adding_up(counted[0], people).tolist()
        if (noisiness := self._contents.noisiness(by)) is None:
            return [(size, mix) for size in sizes]
        totals = zip(sizes, _adding_up(counted[1], people * float(mix @ noisiness)), strict=True)
        return [(size, _tilted(mix, noisiness, total / max(size, 1))) for size, total in totals]

    def _holders(self, item: int, by: Question | None) -> list[NoisyHolders]:
        """Return the item's counts in each subgroup or, with no `by`, for everybody alone."""
        layout, precisions = self._layout, self._layout.precisions(item)
        each = [self._centred[item, source].sum(axis=0) for source in precisions]
        whole = np.average(each, axis=0, weights=list(precisions.values()))
        if by is None:
            counts = whole + self._contents.people / len(whole)
            return [layout.holders(item, None, counts, self._contents.mix)]
        rows = zip(
            _adding_up(self._centred[item, by.id], whole), self._subgroups[by.id], strict=True
        )
        found = [layout.holders(item, by.id, own + n / len(own), mix) for own, (n, mix) in rows]
        if least := self._contents.survey.fewest_shown:
            # Sizes are rounded before the seal's rule is applied.
            return [replace(own, above_seal=own.size + 0.5 - least) for own in found]
        return found

    def _summaries(
        self, question: Question, by: Question | None, withheld: Sequence[int] = ()
    ) -> list[dict[str, Any]]:
        items = (self._holders(n, by) for n in self._contents.survey.item_numbers[question.id])

        def summary(row: int, found: Sequence[NoisyHolders]) -> dict[str, Any]:
            shown = row not in withheld
            return summarise(question, lambda n: [h.shares(n) if shown else None for h in found])

        return [summary(row, found) for row, found in enumerate(zip(*items, strict=True))]

    def _withheld(self, sizes: Sequence[int]) -> list[int]:
        """Choose what a sealed survey withholds, from the noisy sizes alone."""
        least = self._contents.survey.fewest_shown
        small = [row for row, size in enumerate(sizes) if size < least]
        return sorted(seal.withheld(sizes, least, small))

    def fields(self, question: Question, by: Question | None) -> dict[str, Any]:
        """Return the fields of one release."""
        fields = self._shown(question, by)
        if not (by or question.mergeable):
            return fields
        by_item = [
            self._holders(item, None) + (self._holders(item, by) if by else [])
            for item in self._contents.survey.item_numbers[question.id]
        ]
        return with_counts(question, fields, by_item)

    def _shown(self, question: Question, by: Question | None) -> dict[str, Any]:
        if question.id not in self._everybody:
            (self._everybody[question.id],) = self._summaries(question, None)
        fields = self._everybody[question.id]
        if by is None:
            return fields
        sizes = [min(max(round(n), 0), self._contents.people) for n, _ in self._subgroups[by.id]]
        withheld = self._withheld(sizes)
        rows = zip(by.rows, sizes, self._summaries(question, by, withheld), strict=True)
        subgroups = [
            ReleasedSubgroup(value=row.value, responses=None if n in withheld else size, **summary)
            for n, (row, size, summary) in enumerate(rows)
        ]
        margin = size_margin(self._layout, by)
        return fields | {"by_question": by.id, "by": subgroups, "margin_people": margin}
