"""The intervals of releases, made by the app's own code with its real noise."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.intervals.estimates import MERGED
from benchmarks.intervals.measuring import Kind, Outcome, holds
from benchmarks.intervals.people import EVERY, NUMBERS, USUAL, Case, draw, grid
from benchmarks.joint.simulation import BY, priced, survey_of
from dpsurvey.analysis.tally import Floats
from dpsurvey.model import trends
from dpsurvey.model.headlines import headline
from dpsurvey.model.releases import Release, ReleaseRequest
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.study import Weights
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.joint.step import PricedJoint
from dpsurvey.service.publishing.merged_rows import with_merges
from dpsurvey.service.publishing.pricing import ReleaseInputs
from dpsurvey.service.publishing.public_trend import as_wave
from dpsurvey.service.publishing.weighted_rows import with_weights

SUBGROUPS = 6
# Each way to publish has its mechanism, how many questions share the budget, and more fields.
WAYS: dict[str, tuple[str, int, dict[str, Any]]] = {
    "joint": ("joint", 6, {}),
    "joint, one question": ("joint", 1, {}),
    "joint, with a delta": ("joint", 6, {"delta": 1e-6}),
    "joint, sealed": ("joint", 3, {"sealed": True}),
    "laplace": ("laplace", 3, {}),
    "laplace, one group": ("laplace", 3, {"grouping": "minimum"}),
    "laplace, sealed": ("laplace", 3, {"sealed": True}),
    "gaussian": ("gaussian", 3, {"delta": 1e-6}),
}

# Each has its subgroups' parts of it, their rates of response, how many times the case's share each
# has, and how many of them have a population count.
POPULATIONS: dict[str, tuple[list[float], list[float], list[float], int]] = {
    "even": ([1, 1, 1, 1, 1, 1], [3, 3, 2, 2, 1, 1], [0.5, 0.5, 1, 1, 1.5, 1.5], 6),
    "far apart": ([1, 1, 1, 1, 1, 1], [1, 2, 3, 3, 2, 1], [0.1, 0.1, 0.2, 2, 2, 2.2], 6),
    "holders seldom respond": ([1, 1, 1, 1, 1, 1], [6, 6, 6, 6, 6, 1], [*[0.3] * 5, 2.3], 6),
    "one is tiny": ([30, 20, 20, 15, 14, 1], [2, 1, 2, 1, 2, 1], [1, 1.4, 0.6, 1, 0.6, 2.3], 6),
    "some are small": ([45, 40, 6, 4, 3, 2], [3, 2, 1, 2, 1, 2], [0.6, 1, 2, 1, 2, 1.5], 6),
    "two lack counts": ([3, 3, 2, 2, 3, 0.1], [3, 1, 2, 1, 2, 2], [0.5, 1.5, 1, 1, 2, 2], 4),
    "small lack counts": ([45, 40, 2, 4, 4, 4], [1, 1, 1, 1, 1, 1], [*[0.3] * 3, *[2.3] * 3], 3),
    "trimmed": ([1, 1, 1, 1, 1, 1], [6, 6, 6, 6, 6, 1], [*[0.3] * 5, 2.3], 6),
}
_TRIMS = {"trimmed": 2}


def _survey(case: Case) -> Survey:
    (_, questions, more), budget = WAYS[case.how[0]], case.how[1]
    settings = {"randomized": case.choice != "plain", "optional": case.asked < 1}
    survey = survey_of(questions, case.options, SUBGROUPS, budget, more.get("delta", 0), **settings)
    merges = [{"question": "q0", "answers": list(map(str, MERGED))}] * (case.options > 2)
    return survey.changed(merges=merges, sealed=more.get("sealed", False))


def _reports(case: Case, rng: np.random.Generator, items: int) -> Any:
    """Return item x level x outcome. Everybody keeps one level for all the items."""
    sizes = draw(rng, case.people, case.chances.sum(axis=1)).astype(int)
    chances = case.chances + 1e-15
    return rng.multinomial(sizes, chances / chances.sum(axis=1, keepdims=True), (items, len(sizes)))


def _published(case: Case, rng: np.random.Generator, subgroups: int) -> Iterator[Release]:
    """Publish each question, for everybody or in so many subgroups that are all like the case."""
    return _of_samples(case, rng, lambda: [case] * subgroups)


def _of_samples(
    case: Case, rng: np.random.Generator, sample: Callable[[], Sequence[Case]]
) -> Iterator[Release]:
    """Publish each question in the case's way. `sample` gives the people of each subgroup."""
    survey, (mechanism, items, more) = _survey(case), WAYS[case.how[0]]
    steps: dict[tuple[bool, ...], PricedJoint] = {}

    def jointly(sizes: Sequence[int], subgroups: int) -> PricedJoint:
        # Choosing blocks takes most of the time, so runs that have the same levels share them.
        if (levels := tuple(map(bool, sizes))) not in steps:
            steps[levels] = priced(survey, sizes, subgroups > 1)
        layout = steps[levels].layout
        layout = replace(layout, contents=replace(layout.contents, sizes=sizes))
        return replace(steps[levels], layout=layout)

    def snapshot(tables: Any) -> Snapshot:
        cells: Any = {n: dict(np.ndenumerate(own.sum(axis=1))) for n, own in enumerate(tables)}
        return Snapshot(survey, cells)

    while True:
        counts = np.stack([_reports(own, rng, items) for own in sample()], axis=2)
        subgroups = counts.shape[2]
        sizes = counts[0].sum(axis=(1, 2)).tolist()
        if mechanism == "joint":
            cells = {(items, n): own for n, own in enumerate(counts)}
            made = jointly(sizes, subgroups).draw(snapshot(counts), cells)
            drawn = [own.fields for own in made[-items:]]
        else:
            asked = {"question": "q0", "mechanism": mechanism, "share": 1 / items}
            asked |= {"by": BY} if subgroups > 1 else {}
            request = ReleaseRequest.parse(asked | {n: more[n] for n in more.keys() & {"grouping"}})
            step = mechanisms.price(ReleaseInputs(survey, request, sizes))
            drawn = [step.draw([own] if request.by else snapshot([own])) for own in counts]
        known = {"question": "q0", "mechanism": mechanism, "responses": sum(sizes)}
        for fields in drawn:
            yield with_merges(survey, Release.model_construct(**known, **fields))


def _outcomes(case: Case, summary: Any, whom: str) -> Iterator[Outcome]:
    name = "Joint" if WAYS[case.how[0]][0] == "joint" else "Single"
    both = case.truth[:2].sum()
    for field, truth, row in (
        ("shares", case.truth[0], f"{name} release: share of {whom}"),
        ("answered", case.share, f"{name} release: share of {whom} who answered"),
        ("merged", both, f"{name} release: merged share of {whom}"),
        (
            "merged_answered",
            both / case.asked,
            f"{name} release: merged share of {whom} who answered",
        ),
    ):
        if shares := getattr(summary, field):
            yield row, holds(shares[0], truth)


def everybody(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """`how` has the way to publish, and the budget."""
    for release in _published(case, rng, 1):
        yield from _outcomes(case, release, "everybody")


def leading(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    survey = _survey(case)
    for release in _published(case, rng, 1):
        top = headline(survey, survey.questions[0], release)
        yield (
            "Release: share of the leading answer",
            holds(top.figure, case.truth[int(top.answers[0])]),
        )


def subgroups(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """The case's `people` are those of one subgroup."""
    questions = WAYS[case.how[0]][1]
    for number, release in enumerate(_published(case, rng, SUBGROUPS)):
        for own in release.by or ():
            yield from _outcomes(case, own, "a subgroup")
            # The questions of a joint release share their sizes. The page rounds the margin up.
            if "sealed" not in case.how[0] and number % questions == 0:
                within = abs(own.responses - case.people) <= np.ceil(release.margin_people)
                yield "Noise on a subgroup's size", bool(within)


def beside_subgroups(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    for release in _published(case, rng, SUBGROUPS):
        yield "Share of everybody, beside subgroups", holds(release.shares[0], case.truth[0])


def _weighted_releases(case: Case, rng: np.random.Generator) -> Iterator[tuple[Any, Floats]]:
    """Yield each release's weighted figures, or None, with the population's true shares."""
    parts, rates, times, counted = POPULATIONS[case.how[2]]
    in_sample = np.multiply(parts, rates) / np.dot(parts, rates)
    subgroups = [case.but(share=min(case.share * own, 0.95)) for own in times]
    # Subgroups that have no count keep their share of the sample.
    wanted = in_sample.copy()
    wanted[:counted] = np.array(parts[:counted]) * wanted[:counted].sum() / sum(parts[:counted])
    truth, survey = wanted @ np.array([own.truth for own in subgroups]), _survey(case)
    totals = {BY: {str(n): own for n, own in enumerate(parts[:counted])}}
    weights = Weights(totals=totals, trim=_TRIMS.get(case.how[2]))

    def sample() -> list[Case]:
        sizes = rng.multinomial(case.people, in_sample).tolist()
        return [own.but(people=size) for own, size in zip(subgroups, sizes, strict=True)]

    for release in _of_samples(case, rng, sample):
        yield with_weights(survey, weights, release, survey.merges_of("q0")).weighted, truth


def weighted(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """`how` also names one of the `POPULATIONS`. The truth is the share of that population."""
    for found, truth in _weighted_releases(case, rng):
        truths = {"shares": ("share", truth[0])}
        if case.asked < 1:
            truths["answered"] = "share of those who answered", truth[0] / case.asked
        if case.options > 2:
            truths["merged"] = "merged share", truth[:2].sum()
        for field, (name, own) in truths.items():
            yield f"Weighted release: {name}", found and holds(getattr(found, field)[0], own)


def changes(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Compare two waves. `how` ends in the later one's share, after a population if weighted."""
    *how, share = case.how
    cases = [case.but(how=tuple(how)), case.but(how=tuple(how), share=share)]
    question = _survey(case).question("q0")
    name = "Change between " + ("weighted releases" if how[2:] else "releases")

    def waves(own: Case) -> Iterator[tuple[Any, Floats]]:
        if how[2:]:
            return _weighted_releases(own, rng)
        return ((release, own.truth) for release in _published(own, rng, 1))

    for (before, was), (after, now) in zip(*map(waves, cases), strict=True):
        series = [as_wave(own, "", 0, case.people) for own in (before, after) if own]
        found = trends.changes(question, [series])[0]
        first = next((own for own in found if own.value == "0"), None)
        yield name, holds(first, (now[0] - was[0]) / case.asked)
        if share == case.share:
            is_quiet = not any(own.real for own in found) if found else None
            yield "Like releases are not said to have changed", is_quiet


def mean(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """`how` has the kind of number, and the epsilon of the release."""
    (top, population), epsilon = NUMBERS[case.how[0]], case.how[1]
    number = {"id": "n", "type": "number", "text": "?", "min": 0, "max": top, "randomized": False}
    levels = [{"id": "only", "epsilon": 1, "budget": epsilon}]
    questions = [number | {"optional": case.asked < 1}]
    survey = Survey.parse({"slug": "s", "title": "?", "levels": levels, "questions": questions})
    request = ReleaseRequest(question="n", mechanism="mean", share=1)
    step, truth = mechanisms.price(ReleaseInputs(survey, request, [case.people])), population.mean()
    name = "Released mean, " + (
        "clipped" if step.groups[0].most_clipped else "within its own bounds"
    )
    while True:
        answers = rng.choice(population, rng.binomial(case.people, case.asked))
        cells: Mapping[Any, int] = Counter((0, round(100 * own)) for own in answers.tolist())
        yield name, holds(step.draw(Snapshot(survey, {0: cells}))["mean"], truth)


def picks(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Check the margins of picks and searches against the estimates. `how` is the budget."""
    survey = survey_of(1, case.options, SUBGROUPS, case.how, type="scale")
    search = {"by": BY, "value": "0", "threshold": case.share}
    while True:
        counts = np.stack([draw(rng, case.people, case.chances) for _ in range(SUBGROUPS)], axis=1)
        sizes, design = counts.sum(axis=(1, 2)).astype(int).tolist(), case.design
        by_chance = counts.sum(axis=2, keepdims=True) * design.floor[:, None]
        holders = np.einsum("l,lso->so", design.weight, counts - by_chance)
        shares, cells = holders.sum(axis=0) / sum(sizes), counts.sum(axis=1).astype(int)
        snapshot = Snapshot(survey, {0: dict(np.ndenumerate(cells))})
        found = {}
        for mechanism, more in (("exponential", {}), ("median", {}), ("above_threshold", search)):
            asked = {"question": "q0", "mechanism": mechanism, "share": 1} | more
            step = mechanisms.price(ReleaseInputs(survey, ReleaseRequest.parse(asked), sizes))
            found[mechanism] = step.draw([counts.astype(int)] if more else snapshot)
        top, middle = (int(found[name]["value"]) for name in ("exponential", "median"))
        yield (
            "Most common answer",
            bool(shares.max() - shares[top] <= found["exponential"]["margin"]),
        )
        side = max(shares[:middle].sum(), shares[middle + 1 :].sum())
        yield "Median", bool(side <= 0.5 + found["median"]["margin"])
        excess, named = holders[:, 0] - case.share * case.people, found["above_threshold"]["above"]
        yield "Search above a threshold", all(excess[int(own)] > 0 for own in named)


def _ways(names: Sequence[str], budgets: Sequence[float]) -> list[tuple[str, float]]:
    return [(name, budget) for name in names for budget in budgets]


def _weighted_ways(names: Sequence[str], budgets: Sequence[float]) -> list[tuple[str, float, str]]:
    return [(*way, population) for way in _ways(names, budgets) for population in POPULATIONS]


_OPEN = [name for name in WAYS if "sealed" not in name]
_SPLIT = [name for name in _OPEN if "one group" not in name]
_SEALED_WAYS = ("joint, sealed", "laplace, sealed")
_SEALED = _ways(_SEALED_WAYS, (3, 10))
_JOINED_BY_A_SEAL = [("joint, sealed", 10, "holders seldom respond", own) for own in (0.4, 0.25)]
_SOME = ("plain", "holders more private", "few strongest")
_KINDS = ((2, 1), (2, 0.1), (2, 0.6), (5, 1), (5, 0.4))


def _cases(*sides: Any) -> list[Case]:
    """Make a grid of people, shares, choices and ways, for each kind of question."""
    *first, ways = sides
    return [own for k, asked in _KINDS for own in grid(*first, [k], [asked], ways)]


KINDS = {
    "everybody": Kind(
        everybody,
        _cases((60, 900), (0.02, 0.4), _SOME, _ways(_OPEN, (0.5, 10)))
        + grid((60, 900), (0.02, 0.4), EVERY[5:], (2, 30), [1], _ways(_OPEN[::3], (0.5, 30))),
        200,
    ),
    "released-leading": Kind(
        leading,
        [
            case
            for options in (3, 30)
            for case in grid(
                [600], [1 / options], USUAL[:2], [options], [1], _ways(_SPLIT[::3], (0.3, 10))
            )
        ],
        150,
    ),
    "released-subgroups": Kind(
        subgroups,
        _cases((40, 300), (0, 0.4), _SOME, _ways(_SPLIT, [2]))
        + _cases([10], (0, 0.4), _SOME[:2], _ways(_SPLIT, [20]))
        + grid((15, 19, 25), (0, 0.4), _SOME[:2], [2], [1], _SEALED)
        + grid((30, 300), (0.02, 0.4), EVERY[5:], (2, 7), [1], _ways(_SPLIT[::3], [10])),
        200,
    ),
    "beside-subgroups": Kind(
        beside_subgroups,
        grid((10, 200), (0.02, 0.4), USUAL, (2, 5), [1], _ways(_SPLIT[::3], (1, 10))),
        200,
    ),
    "released-weighted": Kind(
        weighted,
        grid((200, 3000), (0.02, 0.4), _SOME[:2], [2], [1], _weighted_ways(_SPLIT[::3], (1, 10)))
        + grid([600], [0.3], _SOME[:2], (2, 5), [0.4], _weighted_ways(["joint"], [10]))
        + grid([400], (0.02, 0.4), ["plain"], [2], [1], _weighted_ways(_SEALED_WAYS, [10]))
        + grid([2000], (0.02, 0.4), EVERY[4:6], [2], [1], _weighted_ways(["gaussian"], [10])),
        200,
        patience=3,
    ),
    "released-changes": Kind(
        changes,
        [
            case
            for share, later in ((0.02, 0.02), (0.02, 0.15), (0.4, 0.4), (0.4, 0.25))
            for how in _ways(_SPLIT[::3], (1, 10))
            for case in grid((100, 2000), [share], _SOME[:2], [2], [1], [(*how, later)])
            + grid([1000], [share], _SOME[1:2], [5], [0.6], [(*how, later)])
            + grid([2000], [share], _SOME[1:2], [2], [1], [(*how, "even", later)])
        ]
        + grid([400], [0.4], ["plain"], [2], [1], _JOINED_BY_A_SEAL),
        200,
        patience=3,
    ),
    "released-means": Kind(
        mean,
        grid((30, 600, 3000), [0], ["plain"], [2], (1, 0.3, 0.02), _ways(NUMBERS, (0.05, 0.7, 10))),
        300,
        patience=30,
    ),
    "picks": Kind(picks, grid((10, 150), (0.2, 0.45), ["alike"], (3, 7), [1], (0.3, 3)), 200),
}
