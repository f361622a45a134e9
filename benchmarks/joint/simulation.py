"""Simulated people, published by the app's own code with its real noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dpsurvey.analysis.tally import Design, Floats
from dpsurvey.model.levels import DEFAULT_LEVELS
from dpsurvey.model.releases import JointRequest, Spending
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.publishing.costs import price_joint
from dpsurvey.service.publishing.joint.step import PricedJoint

MIX = np.array([0.25, 0.35, 0.25, 0.15])
BY = "team"
_RANDOM = np.random.default_rng(0)


def survey_of(
    questions: int,
    options: int,
    subgroups: int = 2,
    budget: float | None = None,
    delta: float = 0,
    **settings: Any,
) -> Survey:
    """Make a survey of questions that are alike, and a last, plain one to split by."""

    def question(name: str, choices: int) -> dict[str, Any]:
        return {"id": name, "type": "choice", "text": "?", "options": [*map(str, range(choices))]}

    asked = [question(f"q{n}", options) | settings for n in range(questions)]
    levels = [own.model_dump() | {"budget": budget or own.budget} for own in DEFAULT_LEVELS]
    team = question(BY, subgroups) | {"randomized": False}
    return Survey.parse(
        {"slug": "a", "title": "?", "delta": delta, "levels": levels, "questions": [*asked, team]}
    )


@dataclass(frozen=True)
class Subgroup:
    people: int
    truth: Floats  # the share of each outcome
    holders_mix: Floats  # the levels chosen by those who hold the first outcome
    others_mix: Floats

    def reports(self, design: Design, items: int) -> Any:
        """Return item x level x outcome. Everybody keeps one level for all the items."""
        first = np.outer(self.holders_mix, np.eye(len(self.truth))[0])
        joint = self.truth * np.where(np.arange(len(self.truth)), self.others_mix[:, None], first)
        sizes = _RANDOM.multinomial(self.people, joint.sum(axis=1))
        at_level = (joint + 1e-15) / (joint + 1e-15).sum(axis=1, keepdims=True)
        chances = design.floor + design.slope[:, None] * at_level
        return _RANDOM.multinomial(sizes, chances, size=(items, len(sizes)))


def truth_of(outcomes: int, share: float) -> Floats:
    return np.array([share, *[(1 - share) / (outcomes - 1)] * (outcomes - 1)])


def priced(survey: Survey, sizes: Sequence[int], split: bool) -> PricedJoint:
    names = tuple(question.id for question in survey.questions[:-1])
    asked = JointRequest(share=1, questions=names, by=(BY,) if split else ())
    stored = StoredSurvey(0, survey, "closed", simulated=True)
    return price_joint(stored, asked, sizes, Spending({}, frozenset()))


def releases(survey: Survey, subgroups: Sequence[Subgroup], runs: int) -> Iterator[dict[str, Any]]:
    """Yield the fields of each question's last release in each run: by subgroup, if several."""
    item, items, split = survey.items[0], len(survey.items) - 1, len(subgroups) > 1
    design = Design.of_epsilons(survey.epsilons(item), item.outcomes)
    steps: dict[tuple[bool, ...], PricedJoint] = {}
    for _ in range(runs):
        counts = np.stack([own.reports(design, items) for own in subgroups], axis=2)
        tallies = {n: dict(np.ndenumerate(own.sum(axis=1))) for n, own in enumerate(counts)}
        snapshot = Snapshot(survey, tallies)  # type: ignore[arg-type]
        sizes = [int(n) for n in snapshot.sizes]
        # Choosing blocks takes most of the time, so runs that have the same levels share them.
        if (levels := tuple(map(bool, sizes))) not in steps:
            steps[levels] = priced(survey, sizes, split)
        layout = steps[levels].layout
        layout = replace(layout, contents=replace(layout.contents, sizes=sizes))
        step = replace(steps[levels], layout=layout)
        cells = {(items, n): own for n, own in enumerate(counts)}
        yield from (drawn.fields for drawn in step.draw(snapshot, cells)[-items:])
