"""How often the intervals of merged options hold the truth, given that they are shown.

Run `python -m benchmarks.merged_coverage [SOURCE ...]`. It uses the app's code and its real noise.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from benchmarks.joint.coverage import CHOICES
from benchmarks.joint.simulation import BY, MIX, Subgroup, releases, survey_of, truth_of
from dpsurvey.analysis import merged
from dpsurvey.analysis.tally import Design, Tally
from dpsurvey.model.releases import Release, ReleaseRequest
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing.mechanisms import MECHANISMS
from dpsurvey.service.publishing.merged_rows import with_merges
from dpsurvey.service.publishing.pricing import ReleaseInputs

QUESTIONS, INTERVALS = 6, 300
# A case counts if it showed so many intervals. The lowest are run again, ten times as long.
LEAST_SHOWN, RERUN = 100, 4
KINDS: dict[str, tuple[int, int, dict[str, Any]]] = {
    "2 of 5": (2, 5, {}),
    "5 of 7": (5, 7, {}),
    "2 of 3, optional": (2, 3, {"optional": True}),
    "2 of 5, plain": (2, 5, {"randomized": False}),
}
MECHANISM_NAMES = ("joint", "laplace", "gaussian")
SOURCES = ("dashboard", *MECHANISM_NAMES, *(f"{name}-subgroup" for name in MECHANISM_NAMES))

Case = tuple[str, int, float, str]  # kind, people, share, choice of level


def _cases() -> Iterator[Case]:
    every = product(KINDS, (40, 600), (0.03, 0.4, 0.9), CHOICES)
    return (case for case in every if "plain" not in case[0] or case[3] == "alike")


def _one_by_one(
    survey: Survey, mechanism: str, crowd: list[Subgroup], runs: int
) -> Iterator[dict[str, Any]]:
    """Yield the fields of releases of the first question, each from new answers."""
    design = Design.of_epsilons(survey.epsilons(survey.items[0]), survey.items[0].outcomes)
    asked = {"question": "q0", "mechanism": mechanism, "share": 1 / QUESTIONS}
    request = ReleaseRequest.parse(asked | {"by": BY if len(crowd) > 1 else None})
    for _ in range(runs):
        counts = np.stack([own.reports(design, QUESTIONS) for own in crowd], axis=2)
        sizes = counts[0].sum(axis=(1, 2)).tolist()
        priced = MECHANISMS[request.mechanism].price(ReleaseInputs(survey, request, sizes))
        for own in counts:
            cells: Any = dict(np.ndenumerate(own.sum(axis=1)))
            yield priced.draw([own] if request.by else Snapshot(survey, {0: cells}))


def _intervals(source: str, case: Case, runs: int) -> Iterator[tuple[Any, Any]]:
    """Yield the merged share of everybody, and among those who answered if that can differ."""
    kind, people, share, choice = case
    (size, options, settings), (mechanism, _, split) = KINDS[kind], source.partition("-")
    delta, budget = 1e-6 * (mechanism == "gaussian"), 10 if split else 2
    merge = {"question": "q0", "answers": [str(n) for n in range(size)]}
    survey = survey_of(QUESTIONS, options, 2, budget, delta, **settings).changed(merges=[merge])
    # Randomizing treats all options alike, so it does not matter which merged one is held.
    truth = np.array(
        [share, *[0] * (size - 1), *[(1 - share) / (options - size)] * (options - size)]
    )
    if among := options if "optional" in settings else None:
        truth = np.append(0.7 * truth, 0.3)
    crowd = [Subgroup(people, truth, *CHOICES[choice])]
    crowd += [Subgroup(300, truth_of(len(truth), 0.5), MIX, MIX)] * bool(split)
    if mechanism == "dashboard":
        design = Design.of_epsilons(survey.epsilons(survey.items[0]), len(truth))
        for _ in range(runs * QUESTIONS):
            tally = Tally(crowd[0].reports(design, 1)[0].astype(float), design)
            answered = among and merged.of_tally(tally, range(size), among)
            yield merged.of_tally(tally, range(size), None), answered
        return
    is_joint = mechanism == "joint"
    made = (
        releases(survey, crowd, runs) if is_joint else _one_by_one(survey, mechanism, crowd, runs)
    )
    for fields in made:
        release = with_merges(survey, Release.model_construct(question="q0", **fields))
        own: Any = release.by[0] if release.by else release
        yield own.merged[0], among and own.merged_answered[0]


def _run(source: str, case: Case, intervals: int) -> dict[str, list[bool]]:
    held, share = defaultdict(list), case[2]
    truths = {"everybody": 0.7 * share if "optional" in case[0] else share, "answered": share}
    for pair in _intervals(source, case, intervals // QUESTIONS):
        for (whom, truth), found in zip(truths.items(), pair, strict=True):
            if found and found.estimate is not None:
                held[whom].append(found.low <= truth <= found.high)
    return held


def main() -> None:
    print("Source | Of | Cases | Median | Least, run again | Its case | Pooled, of rarely shown")
    for source in sys.argv[1:] or SOURCES:
        intervals = INTERVALS * (10 if source == "dashboard" else 1)
        results = {case: _run(source, case, intervals) for case in _cases()}
        for whom in ("everybody", "answered"):
            held = {case: own[whom] for case, own in results.items()}
            rates = {case: np.mean(own) for case, own in held.items() if len(own) >= LEAST_SHOWN}
            lowest = sorted(rates, key=rates.__getitem__)[: RERUN if whom == "everybody" else 2]
            least, case = min((np.mean(_run(source, c, 10 * intervals)[whom]), c) for c in lowest)
            rare = [hit for case, own in held.items() if case not in rates for hit in own]
            figures = f"{np.median(list(rates.values())):.1%}", f"{least:.1%}", case
            pooled = f"{sum(rare)} of {len(rare)}"
            print(source, whom, len(rates), *figures, pooled, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
