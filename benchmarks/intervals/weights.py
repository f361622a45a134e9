"""The intervals of weighted shares and means, for everybody and for subgroups."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from benchmarks.intervals.campus import Campus, Reports, Study
from benchmarks.intervals.measuring import Kind, Outcome, holds
from benchmarks.intervals.people import NUMBERS, Case, grid
from dpsurvey.analysis.breakdown import Difference, weighted_differences
from dpsurvey.analysis.tally import Estimate
from dpsurvey.analysis.weighted import WeightedFigure


def whole(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    campus = Campus(case)
    name = f"Weighted {'mean' if case.how.number else 'share'}{', trimmed' * bool(case.how.trim)}"
    truths = campus.truths(campus.subgroup)
    while True:
        if not (reports := campus.surveyed(rng)):
            yield name, None
            continue
        for figure, truth in zip(campus.figures(reports.summary), truths, strict=True):
            yield name, holds(figure, truth)


def _figures(reports: Reports) -> list[WeightedFigure] | None:
    case, weighted = reports.campus.case, reports.weighted
    if case.how.number:
        return [weighted.plain_mean] if weighted.plain_mean else None
    return weighted.tallies[0].shares(case.options if case.asked < 1 else None)


def compared(parts: list[Reports | None]) -> tuple[Estimate | None, list[Difference]]:
    """Return the second subgroup's weighted mean or first share, and its gap from the first's."""
    figures = [own and _figures(own) for own in parts]
    sizes = [own.sample.effective_size if own else 0 for own in parts]
    return figures[1] and figures[1][0].found, weighted_differences(figures, sizes, [0])


def subgroups(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Compare two teams, which the weights ignore, or two genders, to which they are raked."""
    campus, what = Campus(case), "mean" if case.how.number else "share"
    width = campus.question.bounds.width if case.how.number else 1
    sides = ~campus.subgroup, campus.subgroup
    outside, truth = (campus.truths(cells)[0] / width for cells in sides)
    while True:
        reports = campus.surveyed(rng)
        found, gaps = compared([reports and reports.within(cells) for cells in sides])
        gap = gaps[0].difference if gaps else None
        yield f"Weighted {what} of a subgroup", holds(found, truth)
        yield f"Difference between weighted {what}s", holds(gap, truth - outside)


def _of_numbers(sizes: Iterable[int], numbers: Iterable[str], *studies: Study) -> list[Case]:
    each = [replace(study, number=number) for number in numbers for study in studies]
    return grid(sizes, [0], ["plain"], [2], [1], each)


PRIVATE = "holders more private"
CHOICES = ("plain", PRIVATE, "few strongest")
_UNEVEN = (Study("mild"), Study("heavy", 2), Study("heavy", -2))
_TRIMMED = (Study("heavy", 0, 3), Study("heavy", 1, 3), Study("heavy", 2, 1.5))
_SPLITS = (
    Study("mild", by="gender"),
    Study("heavy", 2, by="team"),
    Study("heavy", 2, 3, by="team"),
)
KINDS = {
    "weighted": Kind(
        whole,
        grid((30, 100, 1000), (0.02, 0.3), CHOICES, [2], [1], _UNEVEN)
        + grid((100, 1000), [0.05], ("plain", "holders strongest"), [4], [0.5], _UNEVEN[:2]),
        150,
        ordinary=grid([1000], [0.2], ("plain", PRIVATE), [2], [1], _UNEVEN[:2])
        + grid([2000], [0.3], [PRIVATE], [4], [0.9], _UNEVEN[:1]),
    ),
    "trimmed": Kind(
        whole,
        grid((100, 1000, 10_000), (0.02, 0.3), CHOICES[:2], [2], [1], _TRIMMED),
        150,
        ordinary=grid([1000], [0.2], ("plain", PRIVATE), [2], [1], _TRIMMED[:2]),
    ),
    "weighted-means": Kind(
        whole,
        _of_numbers((30, 200), NUMBERS, Study("mild"), Study("heavy", 2)),
        150,
        ordinary=_of_numbers([1000], ["bell"], Study("mild"), Study("heavy")),
    ),
    "weighted-subgroups": Kind(
        subgroups,
        grid((50, 300), (0.02, 0.3), CHOICES, [2], [1], _SPLITS)
        + grid([1000], [0.05], ("plain", PRIVATE), [4], [0.5], _SPLITS),
        100,
        ordinary=grid([2000], [0.2], ("plain", PRIVATE), [2], [1], _SPLITS[:2]),
    ),
    "weighted-subgroup-means": Kind(
        subgroups,
        _of_numbers((50, 400), NUMBERS, Study("heavy", by="team")),
        100,
        ordinary=_of_numbers([2000], ["bell"], Study("mild", by="team")),
    ),
}
