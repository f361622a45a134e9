"""How often the intervals of joint releases hold the truth, given that they are shown."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from typing import Any

import numpy as np

from benchmarks.joint.simulation import MIX, Subgroup, releases, survey_of, truth_of

INTERVALS = 600
# A case counts if it showed so many intervals. The lowest are run again, ten times as long.
LEAST_SHOWN, RERUN = 200, 6
STRONGEST, LIGHTEST = np.eye(4)[0], np.eye(4)[3]
KINDS: dict[str, tuple[int, int, dict[str, Any]]] = {
    "12 yes/no": (12, 2, {}),
    "1 yes/no": (1, 2, {}),
    "6 with 7 options": (6, 7, {}),
    "2 with 30 options": (2, 30, {}),
    "6 plain yes/no": (6, 2, {"randomized": False}),
    "6 optional yes/no": (6, 2, {"optional": True}),
    "6 yes/no, delta": (6, 2, {"delta": 1e-6}),
}
# These are the levels chosen by those who hold the answer, and by the others.
CHOICES = {
    "alike": (MIX, MIX),
    "holders strongest": (STRONGEST, MIX),
    "holders lightest": (LIGHTEST, MIX),
}
# A single report from one of these few counts for as much as several other people's.
CHOICES["few strongest"] = (np.array([0.04, 0, 0, 0.96]),) * 2
IN_SUBGROUP = CHOICES | {"all strongest": (STRONGEST,) * 2, "all lightest": (LIGHTEST,) * 2}

Case = tuple[bool, str, int, float, float, str]  # split, kind, people, share, budget, choice
Result = tuple[str, Case, int, int, int]  # which intervals, case, covered, shown, made


def _cases() -> Iterator[Case]:
    yield from product([False], KINDS, (60, 900), (0.02, 0.3), (0.3, 3, 30), CHOICES)
    kinds = [kind for kind in KINDS if "30 options" not in kind]
    yield from product([True], kinds, (30, 300), (0.02, 0.3), (2, 10), IN_SUBGROUP)


def _run(case: Case, intervals: int = INTERVALS) -> list[Result]:
    split, kind, people, share, budget, choice = case
    questions, options, settings = KINDS[kind]
    survey = survey_of(questions, options, 3, budget, **settings)
    truth = truth_of(options, share)
    if settings.get("optional"):
        truth = np.append(0.6 * truth, 0.4)
    others = Subgroup(300, truth_of(len(truth), 0.5), MIX, MIX)
    crowd = [Subgroup(people, truth, *IN_SUBGROUP[choice]), *[others] * 2 * split]
    whole = sum(own.people * own.truth[0] for own in crowd) / sum(own.people for own in crowd)
    seen = defaultdict(list)
    for fields in releases(survey, crowd, intervals // questions):
        own, name = (dict(fields["by"][0]), "Subgroup") if split else (fields, "Everybody")
        seen[name].append((own["shares"][0], truth[0]))
        if own.get("answered"):
            seen[f"{name}, of those who answered"].append((own["answered"][0], share))
        if split:
            seen["Everybody, in a step with subgroups"].append((fields["shares"][0], whole))
    results = []
    for name, pairs in seen.items():
        held = [s.low <= true <= s.high for s, true in pairs if s.estimate is not None]
        results.append((name, case, sum(held), len(held), len(pairs)))
    return results


def table() -> None:
    by_name = defaultdict[str, list[Result]](list)
    with ProcessPoolExecutor() as pool:
        for result in (own for results in pool.map(_run, _cases()) for own in results):
            by_name[result[0]].append(result)
        print("Interval | Cases | Median | Least, run again | Its case | Pooled, of rarely shown")
        for name, results in by_name.items():
            counted = sorted((r for r in results if r[3] >= LEAST_SHOWN), key=lambda r: r[2] / r[3])
            again = pool.map(_run, [r[1] for r in counted[:RERUN]], [10 * INTERVALS] * RERUN)
            least, case = min((r[2] / r[3], r[1]) for own in again for r in own if r[0] == name)
            median = np.median([r[2] / r[3] for r in counted])
            covered, shown = (sum(r[n] for r in results if r[3] < LEAST_SHOWN) for n in (2, 3))
            rare = f"{covered} of {shown}"
            print(name, len(counted), f"{median:.1%}", f"{least:.1%}", case, rare, sep=" | ")
