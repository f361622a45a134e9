"""A file says what its page says beside the same numbers, and only then."""

import csv
import io

import openpyxl
import pytest

from dpsurvey.model.survey import Survey
from dpsurvey.service.surveys import life_cycle
from tests.support.api import COPIED, DRINKS, SCHOOL, definition, store_reports
from tests.support.studies import QUESTIONS, open_study

ANALYSES = {
    "estimates": {"by": "school"},
    "breakdown": {"question": "copied", "by": "school"},
    "association": {"first": "copied", "second": "cheated"},
    "regression": {"question": "copied", "predictors": "school"},
}
ANY = {"id": "any", "type": "any_of", "text": "Any"}
ANY |= {
    "of": [{"question": "copied", "answers": ["yes"]}, {"question": "used", "answers": ["Notes"]}]
}
PHRASES = [
    "The levels disagree",
    "the true shares are the same at every level",
    "the test misses many real differences",
    "a rare answer at either end",
    "That does not show that they are alike",
    "not tested: under 10 people",
    "Each interval stands alone",
    "Not everybody was asked both",
    "The same answer counts in both",
    "that one causes the other",
    "it takes many responses to see one",
    "the correlation of the number itself is at least this strong",
    "People are left out",
    "That does not show that the predictors do not matter",
    "a link, not a cause",
    "do not allow for the number of predictors",
    "cannot rule out a share of 0 or 100%",
    "not for untrue answers or for who chose to take part",
]


def rows(api, name, kind, **query):
    content = api.get(f"/{name}", format=kind, **query).raise_for_status().content
    if kind == "csv":
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    header, *cells = openpyxl.load_workbook(io.BytesIO(content)).worksheets[0].values
    return [{key: cell or "" for key, cell in zip(header, row, strict=True)} for row in cells]


def said_in_each_format(api, name, **query):
    yield " ".join(warning["message"] for warning in api.read(f"/{name}", **query)["warnings"])
    for kind in ("csv", "xlsx"):
        yield " ".join(
            f"{row['warning']} {row['notice']}" for row in rows(api, name, kind, **query)
        )


@pytest.mark.parametrize("simulated", [False, True])
def test_every_file_says_that_it_is_internal_and_whether_it_is_simulated(api, store, simulated):
    survey = Survey.parse(definition(COPIED, COPIED | {"id": "cheated"}, SCHOOL))
    life_cycle.create(store, survey, simulated=simulated)
    api.slug = "campus"
    api.post("/open")
    store_reports(store, "campus", {(1, y, y, school): 20 for y in (0, 1) for school in (0, 1)})
    for name, query in ANALYSES.items():
        for said in said_in_each_format(api, name, **query):
            assert "Internal" in said and "not to be published" in said and "still open" in said
            assert ("simulated" in said) == simulated
        assert all("Internal" in row["notice"] for row in rows(api, name, "csv", **query))
    codebook = api.get("/codebook", format="csv").text
    assert "may point to a person" in codebook and ("simulated" in codebook) == simulated


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(("yes_if_private", "disagree"), [(130, True), (80, False)])
def test_a_pooled_row_has_its_assumption_and_says_if_the_levels_disagree(
    api, store, kind, yes_if_private, disagree
):
    # A true 20% gives 40% yes at the strongest level, and 23% at the lightest.
    api.open()
    counts = {(0, 0): yes_if_private, (0, 1): 200 - yes_if_private, (3, 0): 46, (3, 1): 154}
    store_reports(store, "campus", counts)
    found = rows(api, "estimates", kind)
    assert [row["measure"] for row in found] == ["share"] * 2 + ["pooled_share"] * 2
    for row in found:
        assert ("assumes" in row["warning"]) == (row["measure"] == "pooled_share")
        assert ("Do not use the pooled" in row["warning"]) == disagree
    kinds = {(own["kind"], own.get("question")) for own in api.read("/estimates")["warnings"]}
    assert ("pooled", "copied") in kinds and (("levels_disagree", "copied") in kinds) == disagree


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_just_the_rows_that_are_withheld_say_so_with_the_number(api, store, kind):
    follow_up = COPIED | {"id": "rare", "show_if": {"question": "school", "answers": ["a"]}}
    schools = SCHOOL | {"options": ["a", "b", "c"]}
    api.open(COPIED, schools, follow_up, sealed=True, smallest_group=12)
    store_reports(store, "campus", {(1, 0, 0, 0): 3, (1, 0, 1, 2): 20, (1, 1, 2, 2): 30})
    api.post("/close")
    for name in ("estimates", "breakdown"):
        for row in rows(api, name, kind, **ANALYSES[name]):
            is_withheld = row["question"] == "rare" or row["subgroup"] in ("a", "b")
            assert row["warning"].count("Withheld") == is_withheld
            assert ("12 people" in row["warning"]) == is_withheld
    warnings = api.read("/breakdown", **ANALYSES["breakdown"])["warnings"]
    assert [own["subgroups"] for own in warnings if "subgroups" in own] == [["a", "b"]]


def test_columns_were_only_added_at_the_end(api, store):
    api.open(DRINKS, SCHOOL)
    before = "question,text,by,subgroup,responses,measure,value,label,estimate,se,low,high"
    assert ",".join(rows(api, "estimates", "csv")[0]) == f"{before},wording,warning,notice"
    split = rows(api, "breakdown", "csv", question="drinks", by="school")
    assert ",".join(split[0]) == f"{before},p,wording,warning,notice"


@pytest.mark.slow
def test_a_warning_is_in_the_files_just_when_it_is_on_the_page(api, store, organiser):
    seen = set()

    def check(name, **query):
        asked = query | {"answer": f"{query.get('question')}=yes", "show": name}
        page = "&".join(["/compare?", *(f"{key}={value}" for key, value in asked.items())])
        pages = [f"/questions/{own}" for own in api.read("/estimates")["questions"]]
        pages = pages if name == "estimates" else [page]
        text = " ".join(organiser.visit(f"/admin/s/{api.slug}{own}").text for own in pages)
        on_page = {phrase for phrase in PHRASES if phrase in text}
        for said in said_in_each_format(api, name, **query):
            assert {phrase for phrase in PHRASES if phrase in said} == on_page, (name, query)
        seen.update(on_page)

    open_study(api, store, 600)
    check("estimates")
    for question in ("copied", "drinks", "hours"):
        check("breakdown", question=question, by="year")
    for second in ("caught", "drinks", "used", "hours"):
        check("association", first="copied", second=second)
    check("regression", question="copied", predictors="school,year")
    check("regression", question="copied", predictors="school")

    api.open(*QUESTIONS[:1], QUESTIONS[3], ANY, SCHOOL, slug="few")
    store_reports(store, "few", {(0, y, 0, 0, y, n): 2 + n for y in (0, 1) for n in (0, 1)})
    check("estimates")
    check("breakdown", question="copied", by="school")
    check("association", first="copied", second="any")
    check("regression", question="copied", predictors="school")

    api.open(slug="apart")
    store_reports(store, "apart", {(0, 0): 130, (0, 1): 70, (3, 0): 46, (3, 1): 154})
    check("estimates")
    assert seen == set(PHRASES)
