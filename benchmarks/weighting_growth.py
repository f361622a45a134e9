"""How the time and memory of weighting and filtering grow with the stored rows.

Run `python -m benchmarks.weighting_growth [RESPONSES]`, which compares that many with ten times as
many. Nearly every report is distinct. The exit status is 1 if anything grows faster than the rows.
"""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

from benchmarks.research_scale import QUESTIONS, fill
from dpsurvey.service.access import tokens
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web import create_app
from tests.support.api import Api

USUAL = 10_000
ROUNDS = 5
# Work that is exactly in step with the rows measures a little above or below their ratio.
TIMING_ERROR = 1.15
TOTALS = {
    "school": dict(zip("abcdef", (10, 20, 30, 40, 50, 60), strict=True)),
    "town": dict(zip("abcdef", (60, 50, 25, 25, 25, 25), strict=True)),
}
REQUESTS = {
    "Weighted estimates": "/estimates?weighted=true",
    "Filtered estimates": "/estimates?where=school=a&where=school=b",
    "Split by two questions": "/estimates?by=school&then_by=town",
    "Weighted, filtered and split by two": "/estimates?weighted=true&by=school&then_by=town"
    "&where=town=a&where=town=b",
    "Weighted breakdown": "/breakdown?weighted=true&question=yes0&by=school",
    "Reports with weights, as CSV": "/reports?format=csv",
}


@contextmanager
def weighted_survey(people: int) -> Iterator[tuple[Api, int]]:
    """Yield a client of an app in this process, and the number of rows that its survey has."""
    with tempfile.TemporaryDirectory() as folder:
        app = create_app({"DATA": Path(folder, "data")})
        with closing(app.extensions["store"]) as store:
            api = Api.in_process(app, tokens.create(store, "benchmark"))
            api.open(*QUESTIONS)
            fill(Path(folder, "data"), people)
            api.http.put(api.path("/weights"), json={"totals": TOTALS}).raise_for_status()
            key = life_cycle.get(store, api.slug).key
            with store.read() as transaction:
                rows = sum(1 for _ in transaction.responses.reports(key))
            yield api, rows


def seconds(api: Api, path: str) -> float:
    start = time.process_time()
    with api.http.stream("GET", api.path(path)) as response:
        for _ in response.raise_for_status().iter_raw():
            pass
    return time.process_time() - start


def megabytes(api: Api, path: str) -> float:
    """Return the most that Python and NumPy hold at once for this request."""
    tracemalloc.start()
    seconds(api, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(people: int) -> int:
    with ExitStack() as stack:
        surveys = (stack.enter_context(weighted_survey(n)) for n in (people, 10 * people))
        apis, (few, many) = zip(*surveys, strict=True)
        print(f"{few:,} and {many:,} stored rows: a ratio of {many / few:.1f}\n")
        print("| Request | Time | Ratio | Memory | Ratio |\n|---|---|---|---|---|")
        too_fast = False
        for name, path in REQUESTS.items():
            rounds = [[seconds(api, path) for api in apis] for _ in range(ROUNDS)]
            short, long = map(median, zip(*rounds, strict=True))
            less, more = (megabytes(api, path) for api in apis)
            times = f"{short:.2f} s to {long:.2f} s | {long / short:.1f}"
            print(f"| {name} | {times} | {less:.1f} MB to {more:.1f} MB | {more / less:.1f} |")
            too_fast |= max(long / short / TIMING_ERROR, more / less) > many / few
    return int(too_fast)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else USUAL))
