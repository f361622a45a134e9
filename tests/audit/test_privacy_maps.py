"""Each charge covers what OpenDP's own privacy maps say of the noise that a release drew.

A release is made through the ledger once for each record that one person could have. That gives
the measurements, and the exact numbers to which they added noise. How far those numbers move
between two records is the sensitivity, so none that the code states is taken on trust.
"""

import itertools
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pytest
from opendp.combinators import make_pureDP_to_zCDP

from dpsurvey.model.releases import JointRequest, ReleaseRequest
from dpsurvey.model.survey import Survey
from dpsurvey.privacy import credit, noise
from dpsurvey.privacy.accounting import Budget
from dpsurvey.privacy.blocks import Block, KNormBlock
from dpsurvey.privacy.cells import LaplaceCells
from dpsurvey.privacy.randomized_response import randomizer
from dpsurvey.privacy.sparse_vector import SparseVector
from dpsurvey.service.publishing import mechanisms, publish
from dpsurvey.service.publishing.mechanisms import mean
from dpsurvey.service.surveys import life_cycle
from tests.support.api import COPIED, DRINKS, HOURS, SCHOOL, USED, definition, store_reports

pytestmark = pytest.mark.slow

LEVELS = [{"id": "a", "epsilon": 1, "budget": 2}, {"id": "b", "epsilon": 2.5, "budget": 3}]
AGE = HOURS | {"id": "age", "randomized": False, "optional": True}
SCALE = DRINKS | {"optional": False}
BY = {"by": "school"}
# Each has the questions, of which the first is published, and the request.
CASES = {
    "laplace, yes/no": ([COPIED], {}),
    "laplace, scale": ([SCALE], {}),
    "laplace, tick boxes": ([USED], {}),
    "laplace, plain": ([SCHOOL], {}),
    "laplace, credit used": ([SCALE], {}),
    "laplace, subgroups": ([COPIED, SCHOOL], BY),
    "gaussian, yes/no": ([COPIED], {}),
    "gaussian, scale": ([SCALE], {}),
    "gaussian, tick boxes": ([USED], {}),
    "gaussian, subgroups": ([COPIED, SCHOOL], BY),
    "exponential, scale": ([SCALE], {}),
    "exponential, tick boxes": ([USED], {}),
    "median": ([SCALE], {}),
    "mean": ([AGE], {}),
    "above_threshold": ([COPIED, SCHOOL], BY | {"threshold": 0.2, "max_hits": 2}),
    "joint": ([USED, SCHOOL], {}),
    "joint, credit used": ([SCALE], {}),
    "joint, subgroups": ([COPIED, SCHOOL], {"questions": ["copied"], "by": ["school"]}),
}
ACCOUNTED = [
    (name, delta)
    for name in CASES
    for delta in (0, 1e-6)
    if ("credit" not in name if delta else "gaussian" not in name)
]


@dataclass(frozen=True)
class Draw:
    measurement: object
    exact: object
    kind: str = "opendp"  # or "k_norm", "search" or "monotone search"
    threshold: object = None  # a search's other measurement
    credited: tuple = ()  # the numbers of outcomes and of items, if it takes the credit


@pytest.fixture
def draws(monkeypatch):
    """Collect the draws of releases. Searches get no noise, so that they stop at the same place."""
    seen, searching = [], []
    build, add, search, block = (
        noise._measurement,
        noise._with_noise,
        SparseVector.release,
        Block.release,
    )

    def building(*arguments):
        measurement = build(*arguments)

        def picking(scores):
            seen.append(Draw(measurement, scores))
            return measurement(scores)

        return picking if arguments[0] is noise._make_exponential else measurement

    def adding(values, measurement):
        seen.append(Draw(measurement, list(values)))
        return list(values) if searching else add(values, measurement)

    def searched(self, queries):
        searching.append(self)
        hit = search(self, queries)
        searching.clear()
        threshold, asked = seen[-2:]
        kind = "monotone search" if self.monotone else "search"
        seen[-2:] = [replace(asked, kind=kind, threshold=threshold.measurement)]
        return hit

    def released(self, counts):
        start, noisy = len(seen), block(self, counts)
        (measurement,) = {id(draw.measurement): draw.measurement for draw in seen[start:]}.values()
        credited = (self.outcomes, self.items) if self.randomizers else ()
        kind = "k_norm" if isinstance(self, KNormBlock) else "opendp"
        seen[start:] = [Draw(measurement, self.statistic(counts), kind, None, credited)]
        return noisy

    monkeypatch.setattr(noise, "_measurement", building)
    monkeypatch.setattr(noise, "_with_noise", adding)
    monkeypatch.setattr(SparseVector, "release", searched)
    monkeypatch.setattr(Block, "release", released)
    return seen


def loss(draw, other, in_rho):
    """Return what the measurement's map gives for the move between two neighbours."""
    measurement = draw.measurement
    assert measurement is other.measurement
    if draw.kind == "k_norm":
        # The radius comes from this Laplace measurement, so the chances fall off at its rate.
        pairs = zip(draw.exact, other.exact, strict=True)
        return measurement.map(max(int(np.abs(np.subtract(*p)).sum()) // 2 for p in pairs))
    moves = np.hstack(draw.exact) - np.hstack(other.exact)
    most, metric = int(np.abs(moves).max()), str(measurement.input_metric)
    if draw.kind.endswith("search"):
        both_ways = draw.kind == "search" or bool(moves.min() < 0 < moves.max())
        epsilon = draw.threshold.map(most) + measurement.map(most * (1 + both_ways))
        return epsilon**2 / 2 if in_rho else epsilon
    if metric.startswith("L1"):
        converted = make_pureDP_to_zCDP(measurement) if in_rho else measurement
        return converted.map(int(np.abs(moves).sum()))
    if metric.startswith("L2"):
        # This map takes only whole distances, and grows with their square.
        assert in_rho and measurement.map(3) == pytest.approx(9 * measurement.map(1))
        return measurement.map(1) * float((moves**2).sum())
    return measurement.map(most) if in_rho else math.sqrt(8 * measurement.map(most))


def worst_loss(traces, level, in_rho, is_one_mechanism):
    pairs = [list(zip(*pair, strict=True)) for pair in itertools.combinations(traces, 2)]
    table = np.array([[loss(*both, in_rho and not is_one_mechanism) for both in p] for p in pairs])
    for place, draw in enumerate(traces[0]):
        if draw.credited:
            outcomes, items = draw.credited
            own = randomizer(level["epsilon"], outcomes)
            in_reports = table[:, place].max()
            table[:, place] = in_reports and credit.loss_in_answers(in_reports, own, items)
    worst = table.sum(axis=1).max()
    return worst**2 / 2 if in_rho and is_one_mechanism else worst


def losses_over_charges(store, draws, name, delta):
    """For each level, divide the worst loss of one of its people by what the ledger charged."""
    (questions, options), mechanism = CASES[name], name.partition(",")[0]
    survey = Survey.parse(definition(*questions, levels=LEVELS, delta=delta))
    if mechanism == "joint":
        asked = JointRequest.parse({"share": 0.4} | options)
    else:
        named = {"question": questions[0]["id"], "mechanism": mechanism}
        asked = ReleaseRequest.parse(named | {"share": 0.4} | options)
    # A plain number has too many outcomes to try: take its ends, and a skip.
    outcomes = [range(n) if (n := i.outcomes) < 9 else (0, n - 2, n - 1) for i in survey.items]
    records, slugs = list(itertools.product(*outcomes)), map("s{}".format, itertools.count())
    # The others mostly give the first answer, so one person cannot change where a search stops.
    others = {(n, *record): 1 if record[0] else 100 for n in (0, 1) for record in records[:2]}

    def release(level, record):
        life_cycle.create(store, survey.changed(slug=(slug := next(slugs))))
        stored = life_cycle.open_survey(store, slug)
        store_reports(store, slug, others)
        store_reports(store, slug, {(level, *record): 1})
        if "credit used" in name:
            publish.release_all(store, stored, asked)
        draws.clear()
        first = publish.release_all(store, stored, asked)[0].id
        with store.read() as transaction:
            ledger = transaction.ledger
            spent, credits = ledger.spent(stored.key, first), ledger.credits(stored.key, first)
        if credits and mechanism == "laplace":
            draws[:] = [replace(d, credited=(survey.items[0].outcomes, 1)) for d in draws]
        assert bool(credits) == any(draw.credited for draw in draws)
        return list(draws), spent[level]

    for number, level in enumerate(LEVELS):
        traces, charges = zip(*(release(number, record) for record in records), strict=True)
        (charge,), whole = set(charges), level["budget"]
        if delta:
            whole = (math.sqrt(whole - math.log(delta)) - math.sqrt(-math.log(delta))) ** 2
        worst = worst_loss(traces, level, bool(delta), is_one_mechanism=mechanism == "mean")
        yield worst / float(charge * whole)


def test_every_mechanism_has_a_case():
    assert {name.partition(",")[0] for name in CASES} == {*mechanisms.MECHANISMS, "joint"}


@pytest.mark.parametrize(("name", "delta"), ACCOUNTED)
def test_the_charge_covers_the_loss_that_opendp_states(store, draws, name, delta):
    ratios = list(losses_over_charges(store, draws, name, delta))
    # OpenDP rounds its maps up. That the charge is also reached shows that no draw was missed.
    assert 0.99 < max(ratios) <= 1 + 1e-9


@pytest.mark.parametrize("delta", [0, 1e-6])
def test_the_charge_covers_a_mean_that_searches_for_its_bound(store, draws, monkeypatch, delta):
    monkeypatch.setattr(mean, "_chosen", partial(mean._grouped, searches=True))
    assert 0.99 < max(losses_over_charges(store, draws, "mean", delta)) <= 1 + 1e-9
    assert any(draw.kind == "monotone search" for draw in draws)


@pytest.mark.parametrize(
    ("name", "delta"),
    [
        ("laplace, yes/no", 0),
        ("gaussian, yes/no", 1e-6),
        ("median", 0),
        ("mean", 1e-6),
        ("above_threshold", 0),
        ("joint, credit used", 0),
    ],
)
def test_a_fiftieth_too_little_noise_is_caught(store, draws, monkeypatch, name, delta):
    build = noise._measurement
    monkeypatch.setattr(noise, "_measurement", lambda *how: build(*how[:2], 0.98 * how[2]))
    assert max(losses_over_charges(store, draws, name, delta)) > 1.005


def test_a_wrong_sensitivity_is_caught(store, draws, monkeypatch):
    monkeypatch.setattr(LaplaceCells, "sensitivity", 1)
    assert max(losses_over_charges(store, draws, "laplace, subgroups", 0)) == pytest.approx(2)


def test_too_small_a_charge_is_caught(store, draws, monkeypatch):
    cost = Budget.cost
    monkeypatch.setattr(Budget, "cost", lambda *arguments: cost(*arguments) / 2)
    assert max(losses_over_charges(store, draws, "exponential, scale", 1e-6)) == pytest.approx(2)
