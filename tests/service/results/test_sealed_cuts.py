"""The seal holds against filters, finer splits, merges and weights, used in any combination."""

import itertools
import random
from contextlib import suppress

import numpy as np
import pytest

from dpsurvey.errors import Conflict
from dpsurvey.model.selection import Part, Selection
from dpsurvey.service.results import estimate
from dpsurvey.service.results.cohort import Cohort
from dpsurvey.service.surveys import life_cycle
from tests.support.api import COPIED, assert_refused, store_reports
from tests.support.combined import when
from tests.support.staff import GRADE, HAPPY, PEOPLE, TEAM, happy, plain, put, run

LEAST = 10
OPTIONS = {"a": "xy", "b": "xyz", "c": "xy"}
BOTH = {"cross": ["team", "grade"]}


def filters(survey, names):
    subsets = [
        [
            None,
            *(
                own
                for n in range(1, len(OPTIONS[q]))
                for own in itertools.combinations(OPTIONS[q], n)
            ),
        ]
        for q in names
    ]
    for chosen in itertools.product(*subsets):
        pairs = zip(names, chosen, strict=True)
        yield Part.where(survey, [f"{q}={one}" for q, own in pairs for one in own or ()])


def shown_sums(store, stored, names, kinds):
    """List what each figure that can be had multiplies each kind of person's reports by."""
    question, rows = stored.survey.question("copied"), []
    items = [stored.survey.item_numbers[name][0] for name in names]
    for where in filters(stored.survey, names):
        with suppress(Conflict):
            cohort = Cohort(
                store, stored, Selection(where, weighted="if_possible"), [question], items
            )
            for weighted in (False, True):
                if estimate.is_shown(cohort.whole, question, weighted):
                    row = np.zeros(len(kinds))
                    for n in cohort.whole.rows:
                        kind = tuple(cohort.block.outcomes[item][n] for item in items)
                        row[kinds.index(kind)] = (
                            cohort.weighting.sample.weight[n] if weighted else 1
                        )
                    rows.append(row)
    return np.array(rows)


def isolated(sums, sizes):
    """Find too few people whose reports some sum and difference of the figures is about alone."""
    rank = np.linalg.matrix_rank(sums, 1e-8)
    small = [n for n, size in enumerate(sizes) if size < LEAST]
    for count in range(1, len(small) + 1):
        for few in itertools.combinations(small, count):
            is_few = sum(sizes[n] for n in few) < LEAST
            if is_few and np.linalg.matrix_rank(np.delete(sums, few, axis=1), 1e-8) < rank:
                return few
    return None


def random_survey(api, store, seed):
    """Close a survey with many small combinations of answers, and say how large each is."""
    rng = random.Random(seed)
    names = "abc"[: rng.choice([2, 3])]
    cross = rng.sample(names, rng.choice([0, 2] if len(names) == 2 else [2, 3]))
    every = itertools.product(*(range(len(OPTIONS[name])) for name in names))
    people = {kind: size for kind in every if (size := rng.choice([0, 1, 3, 8, 12, 20, 35]))}
    questions = [plain(name, *OPTIONS[name]) for name in names]
    api.open(*questions, COPIED, slug=f"s{seed}", sealed=True, smallest_group=LEAST)
    store_reports(store, api.slug, {(1, *kind, 0): size for kind, size in people.items()})
    put(api, "/cuts", {"cross": cross}).raise_for_status()
    api.post("/close")
    return names, list(people), list(people.values()), rng


@pytest.mark.parametrize("seeds", [range(6), range(6, 12), range(12, 18)])
def test_no_sum_or_difference_of_figures_is_about_too_few_people(api, store, seeds):
    ranks = []
    for seed in seeds:
        names, kinds, sizes, rng = random_survey(api, store, seed)
        sums = []
        for by in (rng.sample(names, 1), rng.sample(names, 2)):
            shares = {q: rng.sample(range(10, 40), len(OPTIONS[q]) - 1) for q in by}
            totals = {
                q: dict(zip(OPTIONS[q], [*n, 100 - sum(n)], strict=True)) for q, n in shares.items()
            }
            put(api, "/weights", {"totals": totals}).raise_for_status()
            sums.append(shown_sums(store, life_cycle.get(store, api.slug), names, kinds))
        assert isolated(np.vstack(sums), sizes) is None, seed
        ranks.append(np.linalg.matrix_rank(np.vstack(sums), 1e-8))
    assert max(ranks) >= 4  # The seal does not hold merely by showing nothing.


def test_the_search_finds_the_people_whom_a_subtraction_leaves():
    everybody, most = [1, 1, 1], [1, 1, 0]
    assert isolated(np.array([everybody, most]), [20, 20, 3]) == (2,)


def close(api, store, cuts=None, people=PEOPLE, **settings):
    run(api, store, people, **{"sealed": True, "smallest_group": 15} | settings)
    if cuts:
        put(api, "/cuts", cuts).raise_for_status()
    api.post("/close")


def test_two_questions_are_used_together_only_if_that_was_chosen_before_closing(api, store):
    close(api, store)
    assert api.read("/estimates", where="team=Sales")["responses"] == 120
    for query in ({"where": "team=Sales", "by": "grade"}, {"by": "team", "then_by": "grade"}):
        assert_refused(api.get("/estimates", **query), 409, "before a survey closes")
    assert_refused(put(api, "/cuts", BOTH), 409, "fixed")
    only = {"only": [{"question": "grade", "answers": ["Junior"]}]}
    assert_refused(put(api, "/cuts", only), 409, "fixed")


def test_crossed_questions_show_the_large_subgroups_and_withhold_the_small_with_others(api, store):
    close(api, store, BOTH)
    found = api.read("/breakdown", question="copied", by="grade", then_by="team")["subgroups"]
    assert {own["label"]: own["responses"] for own in found if not own.get("withheld")} == {
        "Junior · Sales": 80,
        "Senior · Sales": 40,
    }
    assert all(own["responses"] is None is happy(own) for own in found if own.get("withheld"))
    assert_refused(api.get("/estimates", where=["team=Post", "grade=Junior"]), 409, "sealed")
    assert (
        api.read("/estimates", where=["team=Post", "team=Legal", "grade=Junior"])["responses"] == 50
    )


def test_withheld_teams_are_shown_once_they_are_merged(api, store):
    merges = [{"question": "team", "answers": ["Legal", "Post"]}]
    close(api, store, smallest_group=25, merges=merges)
    for merged, sizes in (("false", [120, None, None]), ("true", [120, 80])):
        found = api.read("/breakdown", question="copied", by="team", merged=merged)
        assert [own["responses"] for own in found["subgroups"]] == sizes


def test_weights_by_two_questions_cross_them_while_that_can_still_be_done(api, store):
    run(api, store, sealed=True, smallest_group=10)
    totals = {"team": {"Sales": 5, "Legal": 3, "Post": 2}, "grade": {"Junior": 3, "Senior": 7}}
    assert put(api, "/weights", {"totals": totals}).json()["cuts"]["cross"] == ["team", "grade"]
    assert_refused(api.get("/estimates", weighted="true"), 409, "until it is closed")
    api.post("/close")
    assert happy(api.read("/estimates", weighted="true")["questions"]["grade"]) == pytest.approx(
        0.3
    )


def test_the_crossed_questions_follow_the_weights_unless_others_were_chosen(api, store):
    run(api, store, sealed=True, smallest_group=10)
    counts = {"team": {"Sales": 5, "Legal": 3, "Post": 2}, "grade": {"Junior": 3, "Senior": 7}}
    counts["happy"] = {"yes": 5, "no": 5}

    def crossed(*names):
        body = {"totals": {name: counts[name] for name in names}}
        return put(api, "/weights", body).json()["cuts"]["cross"]

    assert crossed("team", "grade") == ["team", "grade"]
    assert crossed("team", "happy") == ["team", "happy"]
    assert crossed("team") == []
    put(api, "/cuts", BOTH)
    assert crossed("grade", "happy") == BOTH["cross"]


def test_leaving_people_out_needs_a_smallest_group(api, store):
    run(api, store, sealed=True)
    only = {"only": [{"question": "team", "answers": ["Post"]}]}
    assert_refused(put(api, "/cuts", only), 422, "smallest group")


def test_with_too_few_left_not_even_their_number_is_shown(api, store, organiser):
    seen, only = [], {"only": [{"question": "happy", "answers": ["yes"]}]}
    for slug, one_person in (("happy", (1, 0)), ("unhappy", (0, 1))):
        close(api, store, only, {(0, 0): one_person}, slug=slug)
        replies = [
            api.get("/estimates"),
            api.get("/trend", question="copied"),
            api.get("/regression", question="copied", predictors="team"),
        ]
        assert {own.status_code for own in replies} == {409}
        pages = (organiser.visit(f"/admin/s/{slug}{own}") for own in ("", "/weights", "/report"))
        texts = [page.text.replace(f"/s/{slug}", "") for page in pages]
        seen.append([own.json()["detail"] for own in replies] + texts)
    assert seen[0] == seen[1]


@pytest.mark.parametrize("is_crossed", [True, False])
def test_empty_subgroups_do_not_give_away_one_person_s_follow_up(api, store, is_crossed):
    who = plain("who", "Boss", "Peer", "Client", show_if=when("happy"))
    others = {(1, team, 1, 3, 0): 30 for team in range(3)}
    settings, query, seen = {"sealed": True}, {"by": "who"}, []
    if is_crossed:
        others |= {(1, 0, 0, answer, 0): 11 for answer in (0, 1)}
        settings["smallest_group"], query["then_by"] = 10, "team"
    for answer in (0, 2):
        api.open(TEAM, HAPPY, who, COPIED, slug=f"s{answer}", **settings)
        store_reports(store, api.slug, others | {(1, 2, 0, answer, 0): 1})
        put(api, "/cuts", {"cross": ["team", "who"] * is_crossed}).raise_for_status()
        api.post("/close")
        found = api.read("/breakdown", question="copied", **query)["subgroups"]
        seen.append([own["responses"] for own in found])
    assert seen[0] == seen[1]


def test_a_regression_cannot_differ_from_a_filter_by_one_person(api, store):
    hours = {"id": "hours", "type": "number", "text": "Hours", "randomized": False}
    for slug, odd_one, status in (("even", {}, 200), ("odd", {(1, 1, 1, 100, 0): 1}, 409)):
        questions = plain("team", "a", "b"), GRADE, hours | {"min": 0, "max": 1}, COPIED
        api.open(*questions, slug=slug, sealed=True, smallest_group=10)
        kinds = itertools.product((0, 1), repeat=3)
        people = {(1, t, g, 100 * (t == g == 0), said): 15 for t, g, said in kinds}
        store_reports(store, slug, people | odd_one)
        api.post("/close")
        assert api.read("/estimates", where=["team=a", "grade=Junior"])["responses"] == 30
        assert api.get("/regression", question="copied", predictors="hours").status_code == status
