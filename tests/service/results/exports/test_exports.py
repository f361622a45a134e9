import csv
import io
import json
import sys
import tempfile
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest

from dpsurvey.datafiles.analyse import AnalysisRequest, analyse
from dpsurvey.service.results.exports import reports, tables, xlsx
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin.routes import ACCESS
from tests.support import places
from tests.support import stored as database
from tests.support.api import COPIED, DRINKS, SCHOOL, assert_refused, store_reports
from tests.support.organiser import Visitor
from tests.support.studies import AGE, open_study

TABLES = pytest.mark.parametrize("kind", ["csv", "xlsx"])


def table(response):
    content = response.raise_for_status().content
    if content.startswith(b"PK"):
        rows = openpyxl.load_workbook(io.BytesIO(content)).worksheets[0].iter_rows(values_only=True)
        return [["" if cell is None else str(cell) for cell in row] for row in rows]
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


@TABLES
def test_reports_have_a_row_for_each_person_sorted_by_content(api, store, kind):
    api.open(COPIED, SCHOOL | {"optional": True}, AGE)
    store_reports(store, "campus", {(2, 0, 2, 4401): 1, (1, 1, 0, 250): 2})
    header, *rows = table(api.get("/reports", format=kind))
    assert header == ["level", "epsilon", "copied", "copied_a", "copied_b", "school", "age"]
    assert [[row[0], *row[2:]] for row in rows] == [
        *[["strong", "0", "0.75", "0.25", "arts", "18.5"]] * 2,
        ["moderate", "1", "0.9", "0.1", "", ""],
    ]


@TABLES
@pytest.mark.slow
def test_analyse_reads_every_share_back(api, store, kind):
    open_study(api, store, 400)
    content, found = api.get("/reports", format=kind).content, api.read("/estimates")["questions"]
    for column, question, row in [
        ("copied", "copied", 0),
        ("caught", "caught", 0),
        ("caught_not_asked", "caught", 2),
        ("drinks_Weekly", "drinks", 2),
        ("used_Phone", "used", 1),
        ("hours", "hours", 0),
    ]:
        ours = analyse(io.BytesIO(content), AnalysisRequest(column)).as_json()["shares"][0]
        theirs = found[question]["shares"][row]
        assert ours | {"value": theirs["value"]} == pytest.approx(theirs), column
    ours = analyse(
        io.BytesIO(content), AnalysisRequest("copied", regress=("school", "age"))
    ).regression
    theirs = api.read("/regression", question="copied", predictors="school,age")["terms"]
    assert [term.estimate for term in ours.terms] == pytest.approx([t["estimate"] for t in theirs])


@TABLES
@pytest.mark.parametrize(
    "options",
    [
        ["NA", "None", "null", "N/A", "-", ".", "EU", "eu", "EU;"],
        ["1", "1.0", "1,0", "Y", "F", "N"],
    ],
)
def test_every_option_reads_back_as_a_subgroup_of_its_own(api, store, kind, options):
    api.open(COPIED, SCHOOL | {"options": options})
    store_reports(store, "campus", {(1, n % 2, n): n + 1 for n in range(len(options))})
    content = api.get("/reports", format=kind).content
    found = analyse(io.BytesIO(content), AnalysisRequest("copied", by="school")).as_json()
    sizes = {group["value"]: group["responses"] for group in found["by"]}
    assert sizes == {option: n for n, option in enumerate(options, 1)}


def test_codebook_explains_every_column(api, store):
    open_study(api, store, 3)
    header = table(api.get("/reports", format="csv"))[0]
    entries = api.read("/codebook")["columns"]
    assert [entry["column"] for entry in entries if entry["column"]] == header
    assert "its mean is 0 + 40 x the mean of z" in entries[header.index("hours")]["meaning"]
    assert "arts = Arts and Letters" in entries[header.index("school")]["meaning"]
    book = openpyxl.load_workbook(io.BytesIO(api.get("/reports", format="xlsx").content))
    assert book["Codebook"].max_row == len(entries) + 1


def test_ids_that_clash_get_columns_of_their_own(api):
    names = ["q", "q_a", "Level", "Q", "drinks_Never"]
    api.open(*(COPIED | {"id": name} for name in names), DRINKS | {"options": ["Never", "a", "?"]})
    (header,) = table(api.get("/reports", format="csv"))
    assert len({name.lower() for name in header}) == len(header)
    assert header[2:8] == ["q", "q_a", "q_b", "q_a_2", "q_a_2_a", "q_a_2_b"]
    assert "drinks_a" not in header


def test_accents_survive_and_formulas_stay_text(api, store):
    options = ["=1+1", "+x", "-x", "@x", 'Ñuñoa, "医" <&>']
    api.open(COPIED | {"text": "=cmd()"}, SCHOOL | {"options": options})
    store_reports(store, "campus", {(1, 0, n): 1 for n in range(5)})
    guarded = [f"'{text}" for text in options[:4]] + options[4:]
    assert [row[-1] for row in table(api.get("/reports", format="csv"))[1:]] == guarded
    assert table(api.get("/estimates", format="csv"))[1][1] == "'=cmd()"
    workbook = api.get("/reports", format="xlsx").content
    cells = openpyxl.load_workbook(io.BytesIO(workbook))["Reports"]["F"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in options]
    groups = analyse(
        io.BytesIO(api.get("/reports", format="csv").content),
        AnalysisRequest("copied", by="school"),
    ).groups
    assert set(groups.labels) == set(options)


@TABLES
@pytest.mark.slow
def test_tables_of_results_hold_the_numbers_of_the_json(api, store, kind):
    open_study(api, store, 400)
    for path, query, numbers in [
        ("/estimates", {"by": "year"}, lambda f: f["questions"]["age"]["by"][1]["mean"]),
        ("/breakdown", {"question": "copied", "by": "school"}, lambda f: f["differences"][0]),
        ("/association", {"first": "copied", "second": "used"}, lambda f: f["pairs"][1]["joint"]),
        ("/regression", {"question": "copied", "predictors": "age"}, lambda f: f["terms"][1]),
    ]:
        header, *rows = table(api.get(path, format=kind, **query))
        start, wanted = header.index("estimate"), numbers(api.read(path, **query))
        expected = [str(wanted[name]) for name in ("estimate", "se", "low", "high")]
        assert expected in [row[start : start + 4] for row in rows], path
        assert {len(row) for row in rows} == {len(header)}


def test_table_too_large_for_a_sheet_is_refused_before_any_byte(api, store, monkeypatch):
    api.open()
    store_reports(store, "campus", {(1, 0): 4})
    monkeypatch.setattr(xlsx, "MAX_ROWS", 3)
    assert_refused(api.get("/reports", format="xlsx"), 422, "Export it as CSV")
    assert len(table(api.get("/reports", format="csv"))) == 5


def open_with_distinct_reports(api, store, data, rows, questions):
    """Open a survey in which each person gave a different number, so that no reports merge."""
    boxes = (COPIED | {"id": f"q{n}"} for n in range(questions))
    api.open(*boxes, AGE | {"max": 10_000}, slug=f"rows-{rows}")
    stored = life_cycle.get(store, api.slug)
    with store.read() as transaction:
        table = transaction.db.table_of("reports", stored.key)
    database.query(
        data,
        "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?)"
        f" INSERT INTO {table} SELECT ?, i % 4, ? || CAST(i AS text), 1 FROM n",
        rows,
        stored.key,
        "0," * questions,
    )
    return stored


def rows_in(content, kind):
    if kind == "xlsx":
        sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
        return sheet.count(b"<row>") - 1
    return len(json.loads(content)["reports"]) if kind == "json" else content.count(b"\n") - 1


@pytest.mark.parametrize("kind", ["json", "csv", "xlsx"])
@pytest.mark.slow
def test_export_is_never_built_in_memory_or_in_a_file(api, store, data, kind, monkeypatch):
    if places.is_postgres():  # Its copy of the reports moves to a scratch file, as SQLite's does.
        monkeypatch.setattr("dpsurvey.store.postgres.responses._IN_MEMORY_BYTES", 1000)
    else:
        monkeypatch.setattr(tempfile, "tempdir", "/nonexistent")
    # The caches of encoded cells have a fixed size, which these few rows would not reach.
    monkeypatch.setattr(reports, "_REMEMBERED", 64)
    monkeypatch.setattr(tables, "_REMEMBERED_RUNS", 64)

    def peak(rows):
        stored = open_with_distinct_reports(api, store, data, rows, questions=4)
        tracemalloc.start()
        for _ in reports.export(store, stored, kind):
            pass
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert rows_in(b"".join(reports.export(store, stored, kind)), kind) == rows
        return highest

    assert peak(6000) * 1.5 > peak(40_000)


def scratch_files():
    names = []
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            names.append(str(descriptor.readlink()))
    return {name for name in names if name.startswith("/") and "dpsurvey.db" not in name}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_scratch_copy_of_the_reports_has_no_name_and_ends_with_the_export(api, store, data):
    stored = open_with_distinct_reports(api, store, data, rows=40_000, questions=60)
    before = scratch_files()
    chunks = reports.export(store, stored, "json")
    next(chunks)
    opened = scratch_files() - before
    assert opened and all(name.endswith("(deleted)") for name in opened)
    chunks.close()
    assert scratch_files() <= before


def test_export_is_one_snapshot_and_holds_up_no_respondent(api, store):
    api.open()
    api.respond({"copied": "no"})
    chunks = reports.export(store, life_cycle.get(store, "campus"), "json")
    first = next(chunks)
    assert api.respond({"copied": "no"}).status_code == 201
    assert [r["count"] for r in json.loads(first + b"".join(chunks))["reports"]] == [1]


def test_reports_are_for_owners_and_nothing_internal_for_strangers(api, stranger):
    api.open()
    assert ACCESS["admin.export_reports"] == "owners"
    for path in ("export/reports", "export/estimates", "export/codebook", "report", "compare"):
        assert stranger.get(f"/admin/s/campus/{path}").status_code == 303


def test_public_report_is_made_of_releases_only(api, store, app):
    api.draft()
    assert Visitor(app).visit("/s/campus/report").status == 404
    api.post("/open")
    empty = Visitor(app).visit("/s/campus/report").text
    store_reports(store, "campus", {(1, 0): 350, (1, 1): 650})
    assert Visitor(app).visit("/s/campus/report").text == empty
    api.release(share=1)
    published = Visitor(app).visit("/s/campus/report").response.text
    assert "discrete Laplace noise" in published and "basic composition" in published
    store_reports(store, "campus", {(0, 0): 500})
    assert Visitor(app).visit("/s/campus/report").response.text == published


def test_methods_follow_the_settings(api, store, app, organiser):
    level = {"id": "only", "epsilon": 1.5, "budget": 0.8}
    api.open(DRINKS, SCHOOL, levels=[level], delta=1e-6, randomize_on="device")
    store_reports(store, "campus", {(0, 0, 0): 40, (0, 1, 1): 60})
    api.release("drinks", "exponential")
    public = Visitor(app).visit("/s/campus/report").text
    internal = organiser.visit("/admin/s/campus/report").text
    for words in ("1 of 2 questions", "respondent’s browser", "Everybody had ε = 1.5", "Skipping"):
        assert words in public and words in internal
    for words in ("zero-concentrated", "δ = 1e-06 and ε at most 0.8", "exponential mechanism"):
        assert words in public
    assert "Laplace" not in public and "Internal" not in public
    assert "Internal: not covered by the publication promise" in internal


def test_methods_name_a_mechanism_that_they_do_not_know(api, store, app):
    api.open()
    macros = app.jinja_env.get_template("parts/methods.html").module
    with app.test_request_context():
        releases = [{"mechanism": "novel", "responses": 5}]
        text = macros.publication(life_cycle.get(store, "campus").survey, releases)
    assert "novel" in text and "Laplace" not in text


def test_public_report_describes_each_kind_of_release(api, store, app):
    open_study(api, store, 600, delta=1e-6)
    for question, mechanism, more in [
        ("copied", "gaussian", {"by": "school"}),
        ("drinks", "median", {}),
        ("copied", "above_threshold", {"by": "school", "threshold": 0.3}),
        ("age", "mean", {}),
    ]:
        assert api.release(question, mechanism, 0.2, **more).status_code == 201
    text = Visitor(app).visit("/s/campus/report").text
    for words in ("discrete Gaussian", "A median was", "sparse vector", "A mean was", "every cell"):
        assert words in text
