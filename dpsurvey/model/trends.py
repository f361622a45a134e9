"""A question's results over a survey's waves, and the gap between two versions of a question."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import Field

from dpsurvey.analysis.breakdown import LEAST_TO_TEST, holm
from dpsurvey.analysis.gaps import gap_between, p_of_gap
from dpsurvey.analysis.tally import Estimate
from dpsurvey.model import headlines, wording
from dpsurvey.model.base import Frozen
from dpsurvey.model.caveats import WithWarnings
from dpsurvey.model.estimates import Figure, Summary
from dpsurvey.model.items import Bounds, Value
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import Release


class Wave(Summary):
    slug: str
    wave: int
    responses: int | None = Field(description="Null where a sealed survey withholds the subgroup.")


class Gap(Figure):
    """One result minus another, from other people. The interval is for this gap alone."""

    value: Value = Field(default=None, description="The answer; left out for a mean or a merge.")
    label: str | None = Field(default=None, description="Given, with `answers`, for a merge.")
    answers: list[str] | None = None
    p: float | None = Field(description="Holm-adjusted; null where either side is under 10 people.")
    real: bool = Field(description="True if chance and noise are unlikely to explain it.")


class Change(Gap):
    """The wave `later` minus the wave `earlier`, each named by its slug."""

    earlier: str
    later: str


class Pooled(Summary):
    responses: int = Field(description="Somebody who answered in two waves counts twice.")
    slugs: list[str] = Field(description="The waves in it, which are those that show the figure.")


class Series(Frozen):
    waves: list[Wave] = Field(description="Oldest first.")
    changes: list[Change] = Field(description="From each wave that has the figure to the next.")
    pooled: Pooled | None = Field(description="The waves' responses together, or null with none.")


class SubgroupSeries(Series):
    value: Value
    label: str


class WaveLeftOut(Frozen):
    slug: str
    wave: int
    reason: str


class Trend(Series, WithWarnings):
    question: str
    not_compared: list[WaveLeftOut] = Field(description="Waves that are in none of the above.")
    by: list[SubgroupSeries] | None = None


class Version(Summary):
    question: str
    responses: int | None = Field(description="How many were asked it; null if it is withheld.")


class Versions(WithWarnings):
    first: Version
    second: Version
    differences: list[Gap] = Field(description="The first minus the second.")


Results = Summary | Release
Sides = tuple[Question, Results, int]  # a question, its results and the people behind them


def _figures(question: Question, found: Results) -> dict[tuple[str, ...], Figure]:
    """Map each set of answers that is compared to its figure. A mean has no answers."""
    if question.bounds:
        return {(): found.mean} if found.mean else {}
    shares = headlines.answer_shares(question, found)
    figures: dict[tuple[str, ...], Figure] = {(str(own.value),): own for own in shares}
    return figures | {tuple(own.answers): own for own in headlines.merged_shares(question, found)}


def _placed(figure: Figure | None, bounds: Bounds | None) -> Estimate | None:
    """Return a figure on a scale of 0 to 1, or None if it is unknown."""
    if figure is None or figure.estimate is None or figure.low is None or figure.high is None:
        return None
    start, width = (bounds.low, bounds.width) if bounds else (0, 1)
    estimate, low, high = ((n - start) / width for n in (figure.estimate, figure.low, figure.high))
    return Estimate(estimate, (figure.se or 0) / width, low, high)


def _unadjusted(one: Sides, other: Sides) -> Iterator[tuple[dict[str, Any], Estimate, float]]:
    question = one[0]
    ours, theirs = (_figures(own, found) for own, found, _ in (one, other))
    if len(question.choices) == 2 and question.categorical and not question.multiple:
        ours.pop((question.choices[1].id,), None)  # It only mirrors the first.
    for answers, figure in ours.items():
        first, second = (_placed(own, question.bounds) for own in (figure, theirs.get(answers)))
        if first and second:
            gap, label = gap_between(first, second), getattr(figure, "label", None)
            named = {"label": label, "answers": answers} if label else {"value": "".join(answers)}
            p = p_of_gap(gap) if min(one[2], other[2]) >= LEAST_TO_TEST else np.nan
            yield named if answers else {}, gap, p


def gaps(pairs: Sequence[tuple[Sides, Sides]]) -> list[list[dict[str, Any]]]:
    """Return the fields of each `Gap` within each pair of independent results.

    The p-values are adjusted by Holm's method over all the answers of all the pairs.
    """
    found = [list(_unadjusted(*pair)) for pair in pairs]
    adjusted = iter(holm(np.array([p for own in found for _, _, p in own], float)).tolist())

    def fields(question: Question, named: dict[str, Any], gap: Estimate) -> dict[str, Any]:
        p = None if np.isnan(p := next(adjusted)) else p
        width = question.bounds.width if question.bounds else 1
        return named | {
            **{name: width * number for name, number in asdict(gap).items()},
            "p": p,
            "real": p is not None and p < wording.CLEAR_P,
            "wording": wording.of_gap(gap.estimate, gap.low, gap.high, p),
        }

    return [
        [fields(pair[0][0], named, gap) for named, gap, _ in own]
        for pair, own in zip(pairs, found, strict=True)
    ]


def has_figures(question: Question, found: Results) -> bool:
    return any(own.estimate is not None for own in _figures(question, found).values())


def changes(question: Question, series: Sequence[Sequence[Wave]]) -> list[list[Change]]:
    """Work out each series' changes. The series are of disjoint subgroups, over the same waves.

    All the changes that end in one wave are one family of tests.
    """
    found: list[list[Change]] = [[] for _ in series]
    latest: dict[int, Wave] = {}
    for waves in zip(*series, strict=True):
        now = {n: own for n, own in enumerate(waves) if has_figures(question, own)}
        both = [n for n in now if n in latest]
        sides = [[(question, w[n], w[n].responses or 0) for w in (now, latest)] for n in both]
        for n, own in zip(both, gaps([(later, earlier) for later, earlier in sides]), strict=True):
            found[n] += [Change(earlier=latest[n].slug, later=now[n].slug, **gap) for gap in own]
        latest |= now
    return found


def gap_of(top: headlines.Headline, question: Question, found: Sequence[Gap]) -> Gap | None:
    """Pick, from the gaps between two results, that in this headline's answers."""
    for gap in found:
        answers = {*(gap.answers or filter(None, [gap.value]))}
        if answers == {*top.answers}:
            return gap
        is_rest = answers == {choice.id for choice in question.choices} - {*top.answers}
        if is_rest and top.answers and not question.multiple:
            estimate, low, high = (-(n or 0) for n in (gap.estimate, gap.high, gap.low))
            return gap.model_copy(update={"estimate": estimate, "low": low, "high": high})
    return None
