"""Run `python -m benchmarks.intervals [KIND ...]`.

It fails if any coverage is under 93%, or that of an ordinary case is over 97.5%.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.intervals import comparisons, estimates, releases, waves, weights
from benchmarks.intervals.measuring import results

KINDS = estimates.KINDS | comparisons.KINDS | weights.KINDS | waves.KINDS | releases.KINDS
LEAST, MOST = 0.93, 0.975


def main(names: list[str]) -> int:
    print(
        "| Interval | Cases | Median | Lowest | Rarely shown | Ordinary cases | The lowest case |"
    )
    print("|---|---|---|---|---|---|---|")
    lowest, highest = 1.0, 0.0
    with ProcessPoolExecutor() as pool:
        for own in (own for name in names for own in results(KINDS[name], pool)):
            rare = f"{own.rare.held:,} of {own.rare.shown:,}" if own.rare.shown else ""
            ordinary = f"{min(own.ordinary):.1%} to {max(own.ordinary):.1%}" if own.ordinary else ""
            figures = f"{own.cases} | {own.median:.1%} | {own.lowest:.1%} | {rare} | {ordinary}"
            print(f"| {own.name} | {figures} | {own.worst} |", flush=True)
            lowest, highest = min(lowest, own.lowest), max([highest, *own.ordinary])
    return int(lowest < LEAST or highest > MOST)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(KINDS):
        sys.exit(f"There is no kind {unknown.pop()}. The kinds are: {', '.join(KINDS)}.")
    sys.exit(main(sys.argv[1:] or list(KINDS)))
