import math

import pytest

from benchmarks import planning as benchmark
from dpsurvey.model.promise import WEAK_EPSILON
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import advice, comparing, designs
from tests.support.api import CAUGHT, COPIED, EVERY_TYPE, HOURS, SCHOOL, definition
from tests.support.combined import COMBINING


def planned(*questions, settings=None, **plan):
    return Survey.parse(definition(*questions, plan=plan, **settings or {}))


def offers(compared):
    return {offer.name: offer for offer in compared.offers}


def applied(survey, name):
    return designs.designed(survey, survey.plan, name)


def margin_by_hand(keeps, people, share):
    """Agresti and Coull's margin for a yes/no, if equally many pick each chance of keeping it."""
    total = people + 1.96**2
    centre = (people * share + 1.96**2 / 2) / total
    added = sum(keep * (1 - keep) / (2 * keep - 1) ** 2 for keep in keeps) / len(keeps)
    return 1.96 * math.sqrt((centre * (1 - centre) + added) / total)


def keeps(offer):
    return [1 / (1 + math.exp(-level.epsilon)) for level in offer.levels]


@pytest.mark.parametrize(("people", "rarest", "wanted"), [(900, 0.09, 0.06), (600, 0.3, 0.1)])
def test_levels_are_the_most_private_that_meet_the_need(people, rarest, wanted):
    compared = comparing.compare(planned(people=people, rarest=rarest))
    assert compared.wanted_margin == pytest.approx(wanted)
    for name, count in (("choice", 3), ("fixed", 1)):
        offer = offers(compared)[name]
        assert offer.accuracy.meets_need
        assert offer.accuracy.margin <= wanted
        stronger = keeps(offer)[0] - 0.01
        odds = [stronger / (1 - stronger) * 2**step for step in range(count)]
        assert 1.25 * margin_by_hand(keeps(offer), people, rarest) <= wanted
        assert 1.25 * margin_by_hand([o / (1 + o) for o in odds], people, rarest) > wanted


@pytest.mark.parametrize(
    ("people", "rarest", "party", "names", "recommended"),
    [
        (900, 0.1, "organiser", ["choice", "fixed", "plain"], "choice"),
        (900, 0.1, "public", ["choice", "fixed", "plain"], "choice"),
        (220, 0.1, "organiser", ["fixed", "plain"], "fixed"),
        (600, 0.03, "public", ["fixed", "plain"], "plain"),
        (600, 0.03, "organiser", ["fixed", "plain"], "fixed"),
        (100, 0.03, "server", ["fixed", "plain"], "plain"),
        (20, 0.01, "organiser", ["fixed", "plain"], None),
    ],
)
@pytest.mark.slow
def test_what_is_offered_and_recommended(people, rarest, party, names, recommended):
    compared = comparing.compare(planned(people=people, rarest=rarest, protect_from=party))
    assert (list(offers(compared)), compared.recommended) == (names, recommended)
    works = 1.25 * margin_by_hand([0.95], people, rarest) <= 2 / 3 * rarest
    assert "".join(compared.findings).startswith("Randomizing cannot tell you") != works


@pytest.mark.parametrize(
    ("party", "lacking"),
    [("public", None), ("organiser", "copies the database."), ("server", "runs the server.")],
)
def test_plain_design_is_never_passed_off_as_protecting_from_the_organiser(party, lacking):
    survey = planned(people=100, rarest=0.03, protect_from=party)
    compared = comparing.compare(survey)
    plain = offers(compared)["plain"]
    assert [own.holds for own in plain.protections] == [True, False, False]
    assert plain.shortfall.endswith(lacking) if lacking else plain.shortfall is None
    assert ("do without that protection" in compared.findings[-1]) == bool(lacking)
    concerns = advice.review(applied(survey, "plain")).concerns
    assert ("protection" in [concern.kind for concern in concerns]) == bool(lacking)


@pytest.mark.parametrize(
    ("party", "name", "sealed", "where"),
    [
        ("public", "fixed", False, "server"),
        ("public", "plain", True, "server"),
        ("organiser", "choice", True, "server"),
        ("server", "fixed", True, "device"),
    ],
)
def test_whom_to_protect_from_decides_the_seal_and_where_to_randomize(party, name, sealed, where):
    made = applied(planned(people=900, rarest=0.1, protect_from=party), name)
    assert (made.sealed, made.randomize_on) == (sealed, where)


def test_design_never_takes_away_a_seal_or_randomizing_on_the_device():
    settings = {"sealed": True, "randomize_on": "device"}
    survey = planned(settings=settings, people=900, rarest=0.1, protect_from="public")
    made = applied(applied(survey, "plain"), "fixed")
    assert (made.sealed, made.randomize_on) == (True, "device")


@pytest.mark.slow
@pytest.mark.parametrize("questions", [EVERY_TYPE, [*COMBINING, SCHOOL]], ids=["all", "combined"])
def test_plain_design_says_what_it_changes_and_can_be_undone(questions):
    survey = planned(*questions, people=3000, rarest=0.1)
    plain = applied(survey, "plain")
    assert all(question.plain for question in plain.questions)
    said = offers(comparing.compare(survey))["plain"].changes
    assert f"Makes questions 1 to {len(questions) - 1} plain." in said
    assert ("Stores the answers to questions 1, 2, 5 and 6." in said) == (questions != EVERY_TYPE)
    assert applied(plain, "plain").definition() == plain.definition()
    assert applied(plain, "fixed").definition() == applied(survey, "fixed").definition()
    assert applied(plain, "fixed").definition()["questions"] == survey.definition()["questions"]


def test_follow_up_that_was_added_while_plain_is_randomized_with_its_question():
    plain = [question | {"randomized": False} for question in (COPIED, CAUGHT, SCHOOL)]
    survey = planned(*plain, people=3000, rarest=0.1, made_plain=["copied"])
    assert [q.randomized for q in applied(survey, "fixed").questions] == [True, True, False]
    assert "Randomizes questions 1 and 2." in offers(comparing.compare(survey))["fixed"].changes


def test_question_that_can_no_longer_be_randomized_stays_plain_and_is_not_called_protected():
    long = SCHOOL | {"options": list(map(str, range(40)))}
    made_plain = ["school", "copied"]
    survey = planned(
        long, COPIED | {"randomized": False}, people=3000, rarest=0.1, made_plain=made_plain
    )
    assert [q.randomized for q in applied(survey, "fixed").questions] == [False, True]
    assert offers(comparing.compare(survey))["fixed"].shortfall


def test_number_that_is_made_plain_keeps_its_part_of_the_budget():
    joint = advice.review(applied(planned(COPIED, HOURS, people=900, rarest=0.1), "plain"))
    assert [found.id for found in joint.forecast.joint.questions] == ["copied", "hours"]
    assert joint.forecast.joint.share == 0.5


def test_survey_with_no_sensitive_question_gets_only_the_plain_design():
    compared = comparing.compare(planned(SCHOOL, people=900, rarest=0.1))
    assert list(offers(compared)) == ["plain"]
    assert compared.findings[0].startswith("No question is randomized")


@pytest.mark.slow
def test_smallest_group_makes_levels_lighter_and_is_published_within_its_margin():
    plan = {"people": 400, "rarest": 0.3, "smallest_group": 100}
    fixed = offers(comparing.compare(planned(COPIED, SCHOOL, **plan)))["fixed"]
    assert 1.25 * margin_by_hand(keeps(fixed), 100, 0.3) <= 0.15
    assert 1.25 * margin_by_hand([keeps(fixed)[0] - 0.01], 100, 0.3) > 0.15
    assert fixed.accuracy.groups_published
    assert margin_by_hand(keeps(fixed), 100, 0.3) < fixed.accuracy.group_margin <= 0.15


def test_group_that_is_too_small_for_any_design_is_left_out_and_said_so():
    compared = comparing.compare(planned(COPIED, SCHOOL, people=900, rarest=0.1, smallest_group=8))
    assert "No design can report on a group of 8" in compared.findings[0]
    assert (
        compared.offers == comparing.compare(planned(COPIED, SCHOOL, people=900, rarest=0.1)).offers
    )


def test_design_whose_budget_promises_nothing_does_not_claim_to_protect_from_the_public():
    many = [COPIED | {"id": f"q{n}"} for n in range(60)]
    plain = offers(comparing.compare(planned(*many, people=164, rarest=0.03)))["plain"]
    assert plain.levels[0].budget > WEAK_EPSILON
    assert "promises next to nothing" in plain.protections[0].promise
    assert "from the public" in plain.shortfall


@pytest.mark.slow
@pytest.mark.parametrize("party", ["public", "organiser", "server"])
def test_164_people_and_3_percent_are_published_within_6_points(store, party):
    survey = benchmark.planned(164, 0.03, 4, party)
    compared = comparing.compare(survey)
    assert offers(compared)[compared.recommended].accuracy.margin <= 0.06
    # One half-width is about 0.05 and varies by under 0.02, so the mean of 120 cannot stray so far.
    found = benchmark.measure(store, applied(survey, compared.recommended), 30)
    assert found.half_width <= 0.06


@pytest.mark.slow
def test_a_number_does_not_drive_the_plain_designs_budget_to_a_promise_of_nothing():
    survey = planned(COPIED, HOURS, people=164, rarest=0.03, protect_from="public")
    offer = offers(comparing.compare(survey))["plain"]
    assert offer.levels[0].budget <= 3
    assert (offer.accuracy.question, offer.shortfall) == ("copied", None)
    assert offer.accuracy.margin < 0.04
    assert advice.review(applied(survey, "plain")).forecast.joint.proposed_budget < WEAK_EPSILON
