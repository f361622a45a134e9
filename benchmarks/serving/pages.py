"""Time the dashboard against the released version's, and measure every page at the limits."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.serving import released, surveys, usage
from benchmarks.serving.growth import Site
from benchmarks.serving.tables import duration, print_table
from tests.support.server import COMMAND, Server

ONE_WORKER = ("--workers", "1")
RELEASES = 1000
FILE_BYTES = 50_000_000
_ADMIN, _API = "/admin/s/{}", "/api/v1/surveys/{}"
PAGES = {
    "Dashboard": _ADMIN,
    "A question": _ADMIN + "/questions/q1",
    "Two answers compared": _ADMIN + "/compare?show=association&first=q1&second=q2",
    "Trend": _ADMIN + "-2/trend",
    "Publish": _ADMIN + "/publish",
    "Report outline": _ADMIN + "/outline",
    "Internal report": _ADMIN + "-2/report",
    "Export": _ADMIN + "/export",
    "Share": _ADMIN + "/share",
    "Ethics pack": _ADMIN + "/ethics",
    "Builder": _ADMIN + "-draft/edit",
    "Plan": _ADMIN + "-draft/plan",
    "Preview": _ADMIN + "/preview?at=q1",
    "The respondent's first page": "/s/{}",
    "Public results, first read": "/s/{}/results",
}
PAGES_BY_UNIT = {
    "The question of 300 options": _ADMIN + "/questions/unit",
    "Weights": _ADMIN + "/weights",
    "The form for a regression": _ADMIN + "/compare?show=regression",
    "Compare, by 300 options": _ADMIN + "/compare?question=q1&by=unit",
    "Trend, by 300 options": _ADMIN + "-2/trend?question=q1&by=unit",
    "Internal report, by 300 options": _ADMIN + "-2/report?by=unit",
}
FILES = {
    "Public results as JSON": "/s/{}/results.json",
    "Reports as xlsx": _API + "/reports?format=xlsx",
}
FILES_BY_UNIT = {
    "Estimates by 300 options, as JSON": _API + "/estimates?by=unit",
    "The same as xlsx": _API + "/estimates?by=unit&format=xlsx",
}


@dataclass(frozen=True)
class Cost:
    size: int
    seconds: float  # of the worker's CPU
    megabytes: float
    parts: int


def _cost(site: Site, path: str, times: int = 1, **upload: object) -> Cost:
    usage.forget_peak(site.server)
    before = usage.cpu_seconds(site.server)
    for _ in range(times):
        reply = site.api.http.request("POST" if upload else "GET", path, **upload)
        reply.raise_for_status()
    seconds = (usage.cpu_seconds(site.server) - before) / times
    parts = re.search(rb'aria-label="Part \d+ of (\d+)"', reply.content)
    peak = usage.peak_megabytes(site.server)
    return Cost(len(reply.content), seconds, peak, int(parts[1]) if parts else 1)


def _dashboards(ours: Site, old: Site | None) -> None:
    rows = []
    for name, settings in surveys.SURVEYS.items():
        path = _ADMIN.format(name)
        first, later = _cost(ours, path), _cost(ours, path, 20)
        row = [settings["title"], duration(first.seconds), duration(later.seconds)]
        if old:
            # A view that takes many seconds gains nothing from a second try.
            theirs = old_first = _cost(old, path)
            theirs = _cost(old, path, 3) if theirs.seconds < 10 else theirs
            ratios = old_first.seconds / first.seconds, theirs.seconds / later.seconds
            row += [duration(theirs.seconds), *(f"{own:.0f}" for own in ratios)]
        rows.append(row)
    theirs = [f"At {released.COMMIT}", "Times as fast, first", "Times as fast, later"]
    print_table(["Dashboard", "First view", "Later views", *(theirs if old else ())], rows)


def _page_cells(site: Site, path: str) -> list[str]:
    """Measure a page or, if it is in parts, the worst of its first two and its last."""
    costs = [first := _cost(site, path)]
    later = sorted({2, first.parts}) if first.parts > 1 else []
    costs += [_cost(site, f"{path}{'&' if '?' in path else '?'}part={n}") for n in later]
    size = f"{max(own.size for own in costs) / 1e6:.2f}"
    return [
        size + (f" ({first.parts} parts)" if later else ""),
        duration(max(own.seconds for own in costs)),
        f"{max(own.megabytes for own in costs):.0f}",
    ]


def _at_the_limits(site: Site, name: str) -> None:
    has_units = surveys.SURVEYS[name]["questions"][-1]["id"] == "unit"
    paths = PAGES | PAGES_BY_UNIT | FILES | FILES_BY_UNIT if has_units else PAGES | FILES
    rows = ([label, *_page_cells(site, path.format(name))] for label, path in paths.items())
    print_table([surveys.SURVEYS[name]["title"], "MB", "CPU", "Peak worker, MB"], rows)


def _lines() -> Iterator[str]:
    """Invent a file in which nearly every income differs, which is the costly case."""
    draws = np.random.default_rng(0)
    yield "answer,age,income,group,id\n"
    while True:
        drawn = draws.integers([0, 18, 10**5, 0, 10**6], [5, 80, 10**7, 5, 10**7], (10_000, 5))
        for answer, age, cents, group, number in drawn.tolist():
            said = "yes" if answer < 2 else "no"
            yield f"{said},{age},{cents / 100:.2f},group {group},{number}\n"


def _upload(site: Site, file: Path) -> None:
    size = rows = 0
    with file.open("w") as out:
        for line in _lines():
            if (size := size + out.write(line)) > FILE_BYTES:
                break
            rows += 1
    page = site.api.http.get("/admin/analyse").text
    form = {
        "csrf_token": re.search(r'name="csrf_token"[^>]* value="([^"]+)"', page)[1],
        "answer": "answer",
        "design": "epsilon",
        "epsilon": "1.1",
        "by": "group",
        "regress": ["age", "income", "group"],
    }
    with file.open("rb") as stream:
        cost = _cost(site, "/admin/analyse", data=form, files={"file": stream})
    label = f"{size / 1e6:.0f} MB and {rows:,} rows, by subgroup and with a regression"
    cells = [label, duration(cost.seconds), f"{cost.megabytes:.0f}"]
    print_table(["Analysing an uploaded file", "CPU", "Peak worker, MB"], [cells])


def _add_releases_and_waves(site: Site, name: str) -> None:
    api = site.api
    api.slug = name
    surveys.publish(api, name, RELEASES)
    api.post("/waves", {"slug": f"{name}-2"}).raise_for_status()
    api.slug = f"{name}-2"
    surveys.open_and_answer(api, name)
    api.post("/releases/joint", {"share": 0.5}).raise_for_status()
    surveys.draft(api, name, f"{name}-draft")


def measure(folder: Path) -> None:
    old_command = released.command(folder / "released")
    if not old_command:
        print(f"\nThere is no git, or no commit {released.COMMIT}, so that version is left out.")
    # The released version collects the responses, and each version gets a copy of them.
    with Server(folder / "collected", command=old_command or COMMAND) as collecting:
        api = collecting.api()
        for name in surveys.SURVEYS:
            surveys.draft(api, name, name)
            surveys.open_and_answer(api, name)

    def site(stack: ExitStack, name: str, command: tuple[str, ...] = COMMAND) -> Site:
        data = shutil.copytree(folder / "collected", folder / name)
        return Site(stack.enter_context(Server(data, *ONE_WORKER, command=command)))

    with ExitStack() as stack:
        _dashboards(site(stack, "ours"), old_command and site(stack, "theirs", old_command))
    for name in ("scales", "largest"):
        with ExitStack() as stack:
            _add_releases_and_waves(own := site(stack, name), name)
            _at_the_limits(own, name)
    with ExitStack() as stack:
        _upload(site(stack, "upload"), folder / "reports.csv")
