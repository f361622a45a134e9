import csv
import io

import pytest
from scipy.stats import norm

from tests.support.api import store_reports
from tests.support.merging import AGREE, FAIR, open_with_reports, set_merges

Z = norm.ppf(0.975)


def test_a_plain_merge_has_the_textbook_interval_of_agresti_and_coull(api, store):
    api.open(FAIR | {"randomized": False, "optional": False})
    store_reports(store, "campus", {(0, 0): 50, (1, 1): 20, (2, 2): 18, (3, 3): 12})
    before = api.read("/estimates")["questions"]["fair"]
    set_merges(api, AGREE).raise_for_status()
    found = api.read("/estimates")["questions"]["fair"]
    (row,) = found["merged"]
    centre = (30 + Z**2 / 2) / (100 + Z**2)
    margin = Z * (centre * (1 - centre) / (100 + Z**2)) ** 0.5
    assert (row["label"], row["answers"]) == ("Agree or Strongly agree", AGREE["answers"])
    expected = [0.3, centre - margin, centre + margin]
    assert [row["estimate"], row["low"], row["high"]] == pytest.approx(expected)
    assert "merged" not in before
    assert "merged_answered" not in found
    assert found["shares"] == before["shares"]


def test_subgroups_and_their_differences_have_merged_rows(api, store):
    open_with_reports(api, store, merges=[AGREE | {"label": "Content"}])
    found = api.read("/estimates", by="school")["questions"]["fair"]
    split = api.read("/breakdown", question="fair", by="school")
    assert split["subgroups"] == found["by"]
    for field, shares in (("merged", [0.35, 0.6, 0.1]), ("merged_answered", [7 / 16, 0.75, 1 / 8])):
        rows = [own[field][0]["estimate"] for own in (found, *found["by"])]
        assert rows == pytest.approx(shares, abs=1e-3)
    (gap,) = split["merged_differences"]
    assert (gap["label"], gap["first"], gap["second"]) == ("Content", "science", "arts")
    assert gap["estimate"] == pytest.approx(1 / 8 - 0.75, abs=1e-3)
    assert gap["se"] == pytest.approx(((3 / 16 + 7 / 64) / 160) ** 0.5, abs=2e-4)
    assert split["p"] == gap["p"] < min(own["p"] for own in split["differences"])


def test_p_values_allow_for_the_merged_comparisons_too(api, store):
    open_with_reports(api, store, [[60, 30, 30, 30, 30], [30, 45, 35, 35, 35]])
    alone = api.read("/breakdown", question="fair", by="school")
    assert "merged_differences" not in alone
    set_merges(api, AGREE).raise_for_status()
    assert api.read("/breakdown", question="fair", by="school")["p"] == pytest.approx(
        alone["p"] * 5 / 4
    )


def test_the_seal_withholds_a_merged_row_just_where_it_withholds_the_shares(api, store):
    people = [[20] * 5, [10] * 5, [1] * 5, [5] * 5]
    open_with_reports(api, store, people, sealed=True, merges=[AGREE])
    api.post("/close").raise_for_status()
    split = api.read("/breakdown", question="fair", by="school")
    for subgroups in (
        split["subgroups"],
        api.read("/estimates", by="school")["questions"]["fair"]["by"],
    ):
        for field in ("shares", "merged", "merged_answered"):
            assert [own[field][0]["low"] is None for own in subgroups] == [False, False, True, True]
    assert [(d["first"], d["second"]) for d in split["merged_differences"]] == [("science", "arts")]


def test_tables_have_the_merged_rows(api, store):
    open_with_reports(api, store, merges=[AGREE | {"label": "=Content"}])

    def merged(path, **query):
        text = api.get(path, format="csv", **query).content.decode("utf-8-sig")
        rows = [row for row in csv.DictReader(io.StringIO(text)) if row["label"] == "'=Content"]
        return [(row["measure"], round(float(row["estimate"]), 2)) for row in rows]

    assert merged("/estimates") == [("merged_share", 0.35), ("merged_share_of_answered", 0.44)]
    assert merged("/breakdown", question="fair", by="school")[-1] == ("merged_difference", -0.63)
