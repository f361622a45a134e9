"""Auditing joint releases and the credit, all the way from one person's true answers."""

import math
import tempfile
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from dpsurvey.audit.loss import Case, Loss, Unit
from dpsurvey.model.releases import JointRequest, ReleaseRequest, Spending
from dpsurvey.model.responses import Answers, Report
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.randomized_response import keep_rate
from dpsurvey.service.publishing import publish
from dpsurvey.service.publishing.costs import price_batch, price_joint
from dpsurvey.service.publishing.joint.step import PricedJoint
from dpsurvey.service.publishing.steps import PricedStep
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival, open_store

_EPSILON = math.log(19)
_NOTHING_SPENT = Spending({}, frozenset())
_YES, _NO = {"a": "yes", "b": "yes"}, {"a": "no", "b": "no"}


def _survey(budget: float, delta: float = 0, plain: bool = False, options: int = 2) -> StoredSurvey:
    """Make an open survey of two questions and one level."""
    question = {"type": "choice", "text": "?", "options": ["yes", "no", "maybe"][:options]}
    definition = {
        "slug": "audit",
        "title": "?",
        "delta": delta,
        "levels": [{"id": "only", "epsilon": _EPSILON, "budget": budget}],
        "questions": [question | {"id": name, "randomized": not plain} for name in _YES],
    }
    return StoredSurvey(0, Survey.parse(definition), "open", simulated=True)


def _snapshot(survey: Survey, report: Report) -> Snapshot:
    return Snapshot(survey, {n: {(0, outcome): 1} for n, outcome in enumerate(report.outcomes)})


def _case(name: str, step: PricedStep, observe: Callable[[Report], Hashable]) -> Case:
    """Make a case in which the only respondent changes both answers from yes to no."""
    budget = step.survey.budgets[0]
    claimed = float(step.costs[0] * (budget.rho if budget.delta else budget.epsilon))
    answers = (Answers(step.survey, _YES), Answers(step.survey, _NO))
    unit: Unit = "rho" if budget.delta else "epsilon"
    return Case(name, claimed, lambda given: observe(given.randomize(0)), answers, unit)


def _for_everybody(name: str, stored: StoredSurvey) -> Case:
    step = price_joint(stored, JointRequest(share=1), [1], _NOTHING_SPENT)
    weight = step.layout.blocks[0].block.weights[0]

    def observe(report: Report) -> Hashable:
        noisy = step.measure(_snapshot(stored.survey, report), {})
        leads = (sums[0] - sums[1] for (row,) in noisy for sums in row)
        return tuple(max(-2, min(1, lead // weight)) for lead in leads)

    return _case(name, step, observe)


def _by_subgroup() -> Case:
    """The person leaves the first row, where they said yes, for the second, where they say no."""
    stored, asked = _survey(2, plain=True), JointRequest(share=1, questions=("a",), by=("b",))
    step = price_joint(stored, asked, [1], _NOTHING_SPENT)

    def observe(report: Report) -> Hashable:
        cells = np.zeros((1, 2, 2), int)
        cells[0, report.outcomes[1], report.outcomes[0]] = 1
        rows = step.measure(_snapshot(stored.survey, report), {(1, 0): cells})[-1]
        # A row is its item's sums and then its size's. Say which is furthest out, and which way.
        return tuple(int(np.argmax(row)) for row in rows)

    return _case("joint, by subgroup", step, observe)


def _laplace_with_credit() -> Case:
    stored, asked = _survey(1.5), ReleaseRequest(question="a", mechanism="laplace", share=1)
    step = price_batch(stored, asked, [1], _NOTHING_SPENT)
    weight = 1 / (2 * keep_rate(_EPSILON, 2) - 1)

    def observe(report: Report) -> Hashable:
        (((yes, _),),) = step.releases[0].measure(_snapshot(stored.survey, report))
        return yes > weight, yes < 0

    return _case("Laplace sums with credit", step, observe)


def cases() -> Iterator[Case]:
    yield _laplace_with_credit()
    yield _for_everybody("joint with credit, yes/no", _survey(2))
    yield _for_everybody("joint with credit, 3 options", _survey(2, options=3))
    yield _for_everybody("joint, plain", _survey(2, plain=True))
    yield _for_everybody("joint, Gaussian", _survey(8.43, delta=1e-6, plain=True))
    yield _by_subgroup()


def _likelihoods(step: PricedJoint, reports: Sequence[tuple[int, ...]]) -> Any:
    """Return output x report: the chance of each of some outputs, up to a constant."""
    weight = step.layout.blocks[0].block.weights[0]
    outputs = np.array(list(product(weight * np.arange(-1, 2.5, 0.5), repeat=2)))
    # The sum for yes is the weight if the report is yes, which is outcome 0.
    distances = np.abs(outputs[:, None] - weight * (1 - np.array(reports)))
    blocks = step.layout.blocks
    return np.exp(-sum(distances[..., own.items].max(axis=2) / own.block.scale for own in blocks))


def published_twice() -> Loss:
    """Publish the same items twice through a real ledger, and work out what that loses.

    Using a credit twice loses only a little more than is charged, which sampling would not show. So
    this takes the noise's formula, at the scales that the app chose, over a grid of outputs.
    """
    survey, asked, steps = _survey(2.4).survey, JointRequest(share=0.5), []
    with tempfile.TemporaryDirectory() as folder, closing(open_store(Path(folder))) as store:
        life_cycle.create(store, survey, actor=None, simulated=True)
        stored = life_cycle.open_survey(store, survey.slug, actor=None)
        store.submit([Arrival(stored.key, "0" * 16, None, Answers(survey, _YES).randomize(0))])
        for _ in range(2):
            steps.append(publish.preview_joint(store, stored, asked))
            publish.release_all(store, stored, asked, actor=None)
        charged = publish.budget(store, stored).levels[0].spent
    reports, keep = list(product((0, 1), repeat=2)), keep_rate(_EPSILON, 2)
    one = np.array([[keep, 1 - keep], [1 - keep, keep]])
    first, second = (_likelihoods(step, reports) for step in steps)
    given_answers = (first[:, None] * second) @ np.kron(one, one)
    loss = float(np.log(given_answers.max(axis=2) / given_answers.min(axis=2)).max())
    return Loss("joint, published twice", "epsilon", charged, loss, runs=0)
