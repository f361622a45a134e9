"""The intervals and tests of changes between waves, of pooled waves, and of experiments."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.intervals import weights
from benchmarks.intervals.campus import Campus, Reports, Study
from benchmarks.intervals.measuring import Kind, Outcome, holds
from benchmarks.intervals.people import Case, grid
from benchmarks.intervals.weights import CHOICES, PRIVATE
from dpsurvey.analysis.breakdown import share_differences
from dpsurvey.model import trends
from dpsurvey.model.estimates import Summary
from dpsurvey.service.results.trend import pooled_fields

# A version of a question has an outcome for "not asked", which nobody in its own arm truly holds.
_ALL_OF_ARM = 1 - 1e-12


def _waves(campuses: Sequence[Campus], rng: np.random.Generator) -> list[Reports]:
    """Survey each campus in turn. Return no waves unless all of them have results."""
    found, people = [], None
    for campus in campuses:
        people = campus.people(rng, people)
        reports = campus.reports(rng, people)
        found.append(reports and reports.within(campus.subgroup))
    return found if all(found) else []


def _truth(campus: Campus) -> float:
    return campus.truths(campus.subgroup)[0]


def _gaps(sides: Sequence[Reports]) -> list[trends.Gap]:
    """Subtract the first side from the second, if there are any."""
    if not sides:
        return []
    one, other = ((own.campus.question, own.summary, round(own.sample.people)) for own in sides)
    return [trends.Gap(**fields) for fields in trends.gaps([(other, one)])[0]]


def _no_alarm(gaps: Sequence[Any]) -> bool | None:
    tested = [own.p for own in gaps if own.p is not None]
    return min(tested) >= 0.05 if tested else None


def changes(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    earlier, later = Campus(case), Campus(case, case.how.effect)
    name = "Weighted change" if earlier.weighted else "Change"
    name += ", where the same people answer again" if case.how.again else " between waves"
    truth = _truth(later) - _truth(earlier)
    while True:
        gaps = _gaps(_waves([earlier, later], rng))
        yield name, holds(gaps[0], truth) if gaps else None
        if not case.how.effect:
            yield f"{name}: none is reported if there is none", _no_alarm(gaps)


def pooled(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Pool three waves. They are taken to be of the same people if any answer again."""
    campuses = [Campus(case, n * case.how.effect) for n in range(3)]
    first, truth = campuses[0], np.mean(list(map(_truth, campuses)))
    name = f"Pooled waves of {'the same' if case.how.again else 'different'} people"
    while True:
        if not (parts := [own.weighted for own in _waves(campuses, rng)]):
            yield name, None
            continue
        found = Summary(**pooled_fields(first.survey, first.question, parts, bool(case.how.again)))
        yield name, holds(first.figures(found)[0], truth)


def arms(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Put each person in one of two arms at random. Any weights are for both arms together."""
    campus = Campus(case)
    sides = ~campus.subgroup, campus.subgroup
    truth = _truth(campus) - campus.truths(sides[0])[0]
    while True:
        reports = campus.surveyed(rng)
        parts = [reports and reports.within(cells) for cells in sides]
        if campus.weighted:
            _, found = weights.compared(parts)
        else:
            tallies = [own.snapshot.tallies(campus.question)[0] for own in parts if own]
            found = share_differences(tallies, [0])
        yield "Difference between arms", holds(found[0].difference, truth) if found else None
        if not case.how.effect:
            yield "Like arms are not said to differ", _no_alarm(found)


def versions(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Ask `people` directly, who may admit to less, and as many others with randomizing."""
    randomized = case.but(asked=_ALL_OF_ARM)
    campuses = Campus(randomized.but(choice="plain"), case.how.effect), Campus(randomized)
    truth = _truth(campuses[1]) - _truth(campuses[0])
    while True:
        gaps = _gaps(_waves(campuses, rng))
        yield "Difference between two versions", holds(gaps[0], truth) if gaps else None
        if not case.how.effect:
            yield "Like versions are not said to differ", _no_alarm(gaps)


def _cases(sizes: Sequence[int], *studies: Study, choices: Sequence[str] = CHOICES) -> list[Case]:
    return grid(sizes, (0.02, 0.3), choices, [2], [1], studies)


def _ordinary(people: int, *studies: Study, choices: Sequence[str] = CHOICES[:2]) -> list[Case]:
    return grid([people], [0.2], choices, [2], [1], studies)


_SALARIES = grid((30, 300), [0], ["plain"], [2], [1], [Study(number="salaries", effect=0.5)])
_FOLLOW_UPS = grid((100, 1000), [0.1], CHOICES[:2], [4], [0.5], [Study()])
_ARMS = Study(by="arm"), Study(by="arm", effect=1), Study("heavy", 2, by="arm", effect=1)
KINDS = {
    "changes": Kind(
        changes,
        _cases((12, 40, 300), Study(), Study(effect=1.5)) + _SALARIES + _FOLLOW_UPS,
        100,
        ordinary=_ordinary(1000, Study(), Study(effect=0.5)),
    ),
    "weighted-changes": Kind(
        changes,
        _cases((60, 400), Study("heavy", 2), Study("heavy", 2, by="team", effect=1.5))
        + _cases([1000], Study("heavy", 2, 2), choices=CHOICES[:2]),
        100,
        ordinary=_ordinary(1000, Study("mild"), Study("heavy", effect=0.5)),
    ),
    "panel-changes": Kind(
        changes,
        _cases((12, 300), Study(again=0.5), Study(again=1), choices=CHOICES[:2])
        + _cases([300], Study("heavy", again=0.5), choices=CHOICES[:2]),
        100,
    ),
    "pooled-waves": Kind(
        pooled,
        _cases((8, 100), Study(effect=0.5), Study(again=0.5), Study(again=1))
        + _cases([100], Study("heavy", 2, by="team"), Study("heavy", 2, by="team", again=1))
        + _SALARIES
        + [case.but(how=Study(again=1)) for case in _FOLLOW_UPS],
        100,
        ordinary=_ordinary(500, Study("mild"), Study(again=1)),
    ),
    "arms": Kind(
        arms,
        _cases((30, 100, 600), *_ARMS),
        100,
        ordinary=_ordinary(1000, _ARMS[0], Study("mild", by="arm", effect=1)),
    ),
    "versions": Kind(
        versions,
        _cases(
            (15, 60, 400), Study(), Study(effect=-1), choices=(*CHOICES[1:], "holders strongest")
        ),
        100,
        ordinary=_ordinary(1000, Study(), Study(effect=-1), choices=("alike", PRIVATE)),
    ),
}
