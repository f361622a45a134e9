"""Speed of estimating, regression and reading, in CPU time. Needs the `bench` extra.

Run `python -m benchmarks.analysis_speed [nigeria.csv]`. That file is the `nigeria` data of the
R package rr; without it the regression runs on simulated data of the same shape. The exit
status is 1 if a target is missed.
"""

import csv
import io
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from multi_freq_ldpy.pure_frequency_oracles.GRR import GRR_Aggregator_MI
from scipy.special import expit

import dpsurvey
from dpsurvey.datafiles.analyse import AnalysisRequest, analyse

COLUMNS = ["cov.asset.index", "cov.married", "cov.age", "cov.education", "cov.female"]


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """Return the least CPU time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def estimating(outcomes: int) -> bool:
    rng, epsilon, people = np.random.default_rng(0), math.log(3), 1_000_000
    chances = (1 + 2 * rng.dirichlet(np.full(outcomes, 5))) / (outcomes + 2)
    reports = rng.choice(outcomes, people, p=chances)

    def ours():
        return dpsurvey.estimate(reports, dpsurvey.design(epsilon=epsilon, outcomes=outcomes))

    theirs = partial(GRR_Aggregator_MI, reports, outcomes, epsilon)
    np.testing.assert_allclose([share.estimate for share in ours().shares], theirs(), atol=1e-9)
    own, both, other = seconds(ours), seconds(lambda: ours().pooled), seconds(theirs)
    print(
        f"1,000,000 reports, {outcomes} outcomes: {own * 1e3:.1f} ms with intervals, "
        f"multi-freq-ldpy {other * 1e3:.0f} ms without: {other / own:.0f} times as fast "
        f"({other / both:.1f} with the pooled estimate too)"
    )
    return other / own >= 5


def _survey(path: str | None) -> dict[str, np.ndarray]:
    if path:
        rows = list(csv.DictReader(Path(path).read_text().splitlines()))
        return {c: np.array([float(row[c] or "nan") for row in rows]) for c in ["rr.q1", *COLUMNS]}
    rng = np.random.default_rng(0)
    ranges = [(0, 10), (0, 2), (16, 80), (1, 11), (0, 2)]
    data = {c: rng.integers(*span, 2423) for c, span in zip(COLUMNS, ranges, strict=True)}
    return data | {"rr.q1": rng.random(2423) < 1 / 6 + 2 / 3 * expit(-0.7 - data["cov.female"] / 2)}


def regression(path: str | None) -> bool:
    data = _survey(path)
    reports, age = data.pop("rr.q1"), data.pop("cov.age") / 10
    design = dpsurvey.design(p_yes_if_yes=5 / 6, p_yes_if_no=1 / 6)
    took = seconds(lambda: dpsurvey.regress(reports, design, data | {"age": age, "sq": age**2}))
    print(f"Regression, 7 terms, {'Nigeria' if path else 'simulated'} data: {took * 1e3:.1f} ms")
    return took <= 0.05


def _file(rows: int) -> bytes:
    rng = np.random.default_rng(0)
    columns = (rng.random(rows) < 0.4, rng.integers(0, 8, rows), rng.integers(18, 80, rows))
    lines = (
        f"{n},{'yes' if yes else 'no'},region {region},{age}\n"
        for n, (yes, region, age) in enumerate(zip(*(c.tolist() for c in columns), strict=True))
    )
    return ("id,answer,region,age\n" + "".join(lines)).encode()


def reading() -> bool:
    """Time two sizes of file in this process, as start-up time would flatter their ratio."""
    request = AnalysisRequest("answer", parameters={"epsilon": "1"}, by="region", regress=("age",))

    def run(content: bytes) -> None:
        analyse(io.BytesIO(content), request).as_json()

    # Taking turns, with equal work in each, keeps a busy machine from favouring one size.
    small, large, times = _file(100_000), _file(1_000_000), []
    for _ in range(3):
        ten = seconds(lambda: [run(small) for _ in range(10)], 1)
        times.append((ten / 10, seconds(partial(run, large), 1)))
    short, long = np.min(times, axis=0)
    print(
        f"analyse --by --regress: 100,000 rows {short:.2f} s, 1,000,000 rows {long:.2f} s: "
        f"{long / short:.1f} times as long"
    )
    return bool(long / short <= 12)


if __name__ == "__main__":
    met = [estimating(2), estimating(7), regression((sys.argv[1:] or [None])[0]), reading()]
    sys.exit(0 if all(met) else 1)
