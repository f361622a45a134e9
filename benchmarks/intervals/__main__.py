"""Run `python -m benchmarks.intervals [KIND ...]`. It fails if any coverage is under 93%."""

import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.intervals import comparisons, estimates, releases
from benchmarks.intervals.measuring import results

KINDS = estimates.KINDS | comparisons.KINDS | releases.KINDS
TARGET = 0.93


def main(names: list[str]) -> int:
    print("| Interval | Cases | Median | Lowest | Rarely shown | The lowest case |")
    print("|---|---|---|---|---|---|")
    lowest = 1.0
    with ProcessPoolExecutor() as pool:
        for own in (own for name in names for own in results(KINDS[name], pool)):
            rare = f"{own.rare.held:,} of {own.rare.shown:,}" if own.rare.shown else ""
            figures = f"{own.cases} | {own.median:.1%} | {own.lowest:.1%} | {rare}"
            print(f"| {own.name} | {figures} | {own.worst} |", flush=True)
            lowest = min(lowest, own.lowest)
    return int(lowest < TARGET)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(KINDS):
        sys.exit(f"There is no kind {unknown.pop()}. The kinds are: {', '.join(KINDS)}.")
    sys.exit(main(sys.argv[1:] or list(KINDS)))
