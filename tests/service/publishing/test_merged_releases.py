import json

import pytest

from dpsurvey.service.access import tokens
from tests.support import places, site
from tests.support.api import Api
from tests.support.merging import AGREE, open_with_reports, set_merges
from tests.support.organiser import Visitor
from tests.support.stored import query

# With this budget, noise that would fail a test has a chance far under one in a million.
LEVELS = [{"id": "strong", "epsilon": 10, "budget": 100}]
MECHANISMS = ["joint", "laplace", "gaussian"]


def publish(api, mechanism, by=None, **options):
    if mechanism != "joint":
        return api.release("fair", mechanism, 1, by=by, **options).raise_for_status()
    body = {"share": 1, "questions": ["fair"], "by": [by] if by else []}
    return api.post("/releases/joint", body, **options).raise_for_status()


def settings(mechanism):
    return {"levels": LEVELS, "delta": 1e-6 if mechanism == "gaussian" else 0}


def without_merges(value):
    if isinstance(value, dict):
        return {name: without_merges(own) for name, own in value.items() if "merge" not in name}
    return list(map(without_merges, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("by", [None, "school"])
@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.slow
def test_a_later_merge_joins_a_release_with_no_charge_and_no_new_noise(
    api, store, data, mechanism, by
):
    open_with_reports(api, store, **settings(mechanism))
    key = {"headers": {"Idempotency-Key": "once"}}
    first, before = publish(api, mechanism, by, **key).text, api.results()
    stored = site.contents(data, without=["surveys", "actions"])
    set_merges(api, AGREE).raise_for_status()
    assert site.contents(data, without=["surveys", "actions"]) == stored
    after = api.results()
    api.respond({"fair": "Agree", "school": "arts"}).raise_for_status()
    assert after == api.results()
    assert without_merges(after) == before != after
    assert publish(api, mechanism, by, **key).text == first
    assert "noisy_counts" not in first + json.dumps(after)

    release = after["releases"][-1]
    truths = [(400, 0.35, 320, 7 / 16), (200, 0.6, 160, 0.75), (200, 0.1, 160, 1 / 8)]
    for own, truth in zip([release, *release.get("by", [])], truths, strict=False):
        for field, (people, share) in (("merged", truth[:2]), ("merged_answered", truth[2:])):
            (row,) = own[field]
            assert row["low"] < share < row["high"]
            assert row["estimate"] == pytest.approx(share, abs=0.03)
            assert row["se"] == pytest.approx((share * (1 - share) / people) ** 0.5, rel=0.2)


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_nothing_is_kept_or_merged_of_a_subgroup_that_the_seal_withholds(
    api, store, data, mechanism
):
    people = [[40] * 5, [20] * 5, [1] * 5, [1] * 5]
    open_with_reports(api, store, people, sealed=True, merges=[AGREE], **settings(mechanism))
    api.post("/close").raise_for_status()
    publish(api, mechanism, "school")
    release = api.results()["releases"][-1]
    rows = [release, *release["by"]]
    withheld = [own["shares"][0]["estimate"] is None for own in rows]
    assert (withheld[1], withheld[3:]) == (False, [True, True])
    for field in ("merged", "merged_answered"):
        assert [own[field][0]["low"] is None for own in rows] == withheld
    ((body,),) = query(data, "SELECT body FROM releases ORDER BY number DESC LIMIT 1")
    assert [own is None for own in json.loads(body)["noisy_counts"]] == withheld


def test_a_release_without_noisy_counts_says_that_it_has_no_merged_rows(app, api, store, data):
    open_with_reports(api, store, merges=[AGREE])
    publish(api, "laplace")
    words = "Merged options cannot be shown"
    assert words not in Visitor(app).visit("/s/campus/results").text
    ((body,),) = query(data, "SELECT body FROM releases")
    older = {name: own for name, own in json.loads(body).items() if name != "noisy_counts"}
    query(data, "UPDATE releases SET body = ?", json.dumps(older))
    app = places.app_at(data)  # The first one keeps its pages, as releases never change.
    api = Api.in_process(app, tokens.create(store, "other"))
    api.slug = "campus"
    assert "merged" not in api.results()["releases"][0]
    assert words in Visitor(app).visit("/s/campus/results").text
