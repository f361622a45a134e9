"""A simulated campus, of which some parts are more likely to answer, and its surveys' reports."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from benchmarks.intervals.people import NUMBERS, Case, draw
from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.analysis.weighted import WeightedSample
from dpsurvey.errors import Conflict
from dpsurvey.model import headlines
from dpsurvey.model.estimates import Figure, Summary
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.study import Weights
from dpsurvey.model.survey import Survey
from dpsurvey.service.results import estimate, scan, weighting
from dpsurvey.service.results.scan import ReportBlock
from dpsurvey.service.results.weighted_reports import WeightedReports

# A cell is a year, a gender, and a team or an arm. The weights are raked to the first two.
YEAR, GENDER, TEAM = np.indices((4, 2, 2)).reshape(3, -1)
_IN_SMALL_TEAM = 0.2 + 0.04 * YEAR + 0.08 * GENDER
_POPULATION = np.array([0.3, 0.27, 0.23, 0.2])[YEAR] * np.where(GENDER, 0.55 - 0.03 * YEAR, 0.5)
_TOTALS = {
    name: {f"o{n}": total for n, total in enumerate(np.bincount(codes, _POPULATION).tolist())}
    for name, codes in (("year", YEAR), ("gender", GENDER))
}
# How readily each cell answers. Kish's design effects are about 1.15 and 2.1.
_ANSWERING = {
    "none": np.ones(len(YEAR)),
    "mild": np.array([1, 0.9, 0.7, 0.5])[YEAR] * np.where(GENDER, 0.6, 1),
    "heavy": np.array([1, 0.7, 0.4, 0.17])[YEAR] * np.where(GENDER, 0.35, 1),
}
_RELUCTANCE = (YEAR - 1.5) / 3 + (GENDER - 0.5) / 2
_SUBGROUPS = {None: YEAR >= 0, "gender": GENDER == 1, "team": TEAM == 1, "arm": TEAM == 1}
_ITEM = 3


@dataclass(frozen=True)
class Study:
    """What a case has in `how`."""

    weights: str = "none"
    link: float = 1  # how much higher the answer's log odds are among those who seldom answer
    trim: float | None = None
    number: str | None = None  # one of `NUMBERS`, if the question is a plain number
    by: str | None = None  # "gender", "team" or "arm", if the results are for one of two subgroups
    effect: float = 0  # what a later wave or another arm adds to the log odds
    again: float = 0  # the share of a wave's people who were in the last, with the same answer

    def __str__(self) -> str:
        given = (own for own in fields(self) if getattr(self, own.name) != own.default)
        return "(" + ", ".join(f"{own.name} {getattr(self, own.name)}" for own in given) + ")"


def _choice(name: str, options: int) -> dict[str, Any]:
    listed = [{"id": f"o{n}", "label": str(n)} for n in range(options)]
    return {"id": name, "type": "choice", "text": name, "randomized": False, "options": listed}


class Campus:
    """The people of one case. `effect` is added to the log odds of the first answer."""

    def __init__(self, case: Case, effect: float = 0) -> None:
        self.case, self.study, self._effect = case, case.how, effect
        self.subgroup, in_team = _SUBGROUPS[self.study.by], _IN_SMALL_TEAM
        if self.study.by == "arm":
            self._effect, in_team = self.study.effect * TEAM, 0.5
        self._population = _POPULATION * np.where(TEAM, in_team, 1 - in_team)
        self.weighted = self.study.weights != "none"
        self._weights = Weights.parse({"totals": _TOTALS, "trim": self.study.trim})
        asked = _choice("asked", case.options) | {"randomized": case.choice != "plain"}
        merges = [{"question": "asked", "answers": ["o0", "o1"]}] * (case.options > 2)
        self._outcomes = np.arange(case.outcomes)
        if self.study.number:
            top, population = NUMBERS[self.study.number]
            del asked["options"]
            asked |= {"type": "number", "min": 0, "max": top}
            hundred = np.quantile(population, np.arange(0.005, 1, 0.01), method="nearest")
            self._outcomes = (100 * hundred).round().astype(np.intp)
        questions = [_choice("year", 4), _choice("gender", 2), _choice("team", 2)]
        questions.append(asked | {"optional": case.asked < 1})
        self.survey = Survey.parse(
            {"slug": "campus", "title": "Campus", "questions": questions, "merges": merges}
        )
        self.question = self.survey.by_id["asked"]

    @cached_property
    def _answers(self) -> Floats:
        """The chance of each true outcome, as cell x outcome."""
        tilt = self.study.link * _RELUCTANCE + self._effect
        if self.study.number:
            odds = np.exp(np.outer(tilt, np.linspace(0, 2, len(self._outcomes))))
        else:
            odds = self.case.truth * np.exp(np.outer(tilt, self._outcomes == 0))
        return odds / odds.sum(axis=1, keepdims=True)

    @cached_property
    def _chances(self) -> Floats:
        """The chance that a respondent has each cell, true outcome and level."""
        levels = np.ones((1, 1)) if self.study.number else self.case.levels
        cells = self._population * _ANSWERING[self.study.weights]
        return cells[:, None, None] * self._answers[:, :, None] * levels

    def truths(self, cells: Mask) -> list[float]:
        """Return the population's values, in these cells, of what `figures` lists."""
        shares = self._population[cells] @ self._answers[cells]
        if self.study.number:
            return [shares @ self._outcomes / shares.sum() / 100]
        shares = shares[: self.case.options] / shares[: self.case.options].sum()
        return [shares[0], shares[:2].sum()][: 1 + (self.case.options > 2)]

    def figures(self, found: Summary) -> list[Figure | None]:
        """List the mean, or the first answer's share and any merged share."""
        if self.study.number:
            return [found.mean]
        first = headlines.answer_shares(self.question, found)[0]
        return [first, *headlines.merged_shares(self.question, found)]

    def people(self, rng: np.random.Generator, earlier: Floats | None = None) -> Floats:
        """Count respondents by cell, true outcome and level. Some may be of an `earlier` wave."""
        again = 0 if earlier is None else rng.binomial(earlier.astype(int), self.study.again)
        return again + draw(rng, self.case.people - np.sum(again), self._chances)

    def reports(self, rng: np.random.Generator, people: Floats) -> "Reports | None":
        """Randomize these people's answers. Return None if they cannot be weighted."""
        if not self.study.number:
            sent = rng.multinomial(people.astype(int), self.case.channel.transpose(1, 0, 2))
            people = sent.sum(axis=1).transpose(0, 2, 1).astype(float)
        cell, outcome, level = places = people.nonzero()
        columns = YEAR[cell], GENDER[cell], TEAM[cell], self._outcomes[outcome]
        block = ReportBlock(level, dict(enumerate(columns)), people[places])
        if not self.weighted:
            return Reports(self, cell, block, WeightedSample.of(block.count, np.ones(len(cell))))
        try:
            sample, _ = weighting.weigh(self.survey, self._weights, block, {})
        except Conflict:
            return None
        return Reports(self, cell, block, sample)

    def surveyed(self, rng: np.random.Generator) -> "Reports | None":
        return self.reports(rng, self.people(rng))


@dataclass(frozen=True)
class Reports:
    """One survey's reports, and what the service makes of them."""

    campus: Campus
    cell: Integers
    block: ReportBlock
    sample: WeightedSample

    def within(self, cells: Mask) -> "Reports | None":
        rows = np.flatnonzero(cells[self.cell])
        block, sample = self.block.where(rows, [_ITEM]), self.sample.where(rows)
        return Reports(self.campus, self.cell[rows], block, sample) if len(rows) else None

    @cached_property
    def weighted(self) -> WeightedReports:
        question, block = self.campus.question, self.block
        epsilons = self.campus.survey.epsilons(question.items[0])
        return WeightedReports(
            question, self.sample, epsilons, block.level, [block.outcomes[_ITEM]]
        )

    @cached_property
    def snapshot(self) -> Snapshot:
        return scan.snapshot_of(self.campus.survey, [self.block.where(slice(None), [_ITEM])])

    @cached_property
    def summary(self) -> Summary:
        survey, question = self.campus.survey, self.campus.question
        if self.campus.weighted:
            return Summary(**self.weighted.fields(survey.merges))
        return Summary(**estimate.of_snapshot(self.snapshot, question))
