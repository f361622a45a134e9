"""Exports are within Excel's limits, and LibreOffice and R read from them what we wrote."""

import csv
import io
import re
import shutil
import subprocess

import openpyxl
import pytest

from dpsurvey.service.results.exports import xlsx
from dpsurvey.service.results.exports.tables import ExportTable
from tests.support.api import COPIED, SCHOOL, assert_refused, store_reports
from tests.support.needs import ROOT, skip_unless
from tests.support.studies import open_study

EXCELS_LIMIT = 32_767
ANALYSES = {
    "estimates": {"by": "year"},
    "breakdown": {"question": "copied", "by": "school"},
    "association": {"first": "copied", "second": "caught"},
    "regression": {"question": "copied", "predictors": "school,age"},
}
# UTF-8 with commas, numbers in full, and each sheet in a file of its own.
AS_CSV = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,-1"


def units(text):
    return len(text.encode("utf-16-le")) // 2


def workbook(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    for sheet in book:
        assert re.fullmatch(r"[^\\/?*:\[\]']{1,31}", sheet.title)
        assert all(units(str(cell)) <= EXCELS_LIMIT for row in sheet.values for cell in row)
    return book


def parsed(text):
    return list(csv.reader(io.StringIO(text)))


def open_with_long_texts(api, letter="x", **settings):
    """Open a survey whose list of codes is too long for any cell."""
    api.open(SCHOOL | {"options": [f"{n:03} {letter * 52}" for n in range(300)]}, **settings)


@pytest.mark.parametrize("letter", ["x", "😀"])
@pytest.mark.slow
def test_text_too_long_for_a_cell_goes_on_in_the_rows_below(api, letter):
    open_with_long_texts(api, letter)
    entries = api.read("/codebook")["columns"]
    (codes,) = (entry["meaning"] for entry in entries if entry["column"] == "school")
    assert units(codes) > EXCELS_LIMIT
    for path in ("/codebook", "/reports"):
        rows = list(workbook(api.get(path, format="xlsx").content)["Codebook"].values)
        assert "".join(row[3] for row in rows if row[0] == "school") == codes
    assert workbook(api.get("/estimates", format="xlsx").content)["Estimates"].max_row == 601


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("x" * EXCELS_LIMIT, 1),
        ("x" * (EXCELS_LIMIT + 1), 2),
        ("😀" * 16_383, 1),
        ("😀" * 16_384, 2),
    ],
    ids=["at the limit", "over it", "emoji at the limit", "emoji over it"],
)
def test_a_cell_is_cut_only_past_the_limit_and_never_inside_a_character(text, pieces):
    table = xlsx.fitted(ExportTable.of("Sheet", ["n", "text"], [(7, text)]))
    _, *rows = workbook(b"".join(xlsx.write_xlsx([table])))["Sheet"].values
    assert [n for n, _ in rows] == [7] * pieces and "".join(part for _, part in rows) == text


@pytest.mark.parametrize(("limit", "value"), [("ROWS", 3), ("COLUMNS", 3), ("BYTES", 300)])
def test_an_analysis_too_large_for_a_sheet_is_refused(api, monkeypatch, limit, value):
    api.open()
    monkeypatch.setattr(xlsx, f"MAX_{limit}", value)
    for path in ("/estimates", "/codebook"):
        assert_refused(api.get(path, format="xlsx"), 422, "Export it as CSV")
        assert api.get(path, format="csv").status_code == 200


def as_value(cell):
    try:
        return pytest.approx(float(cell), rel=1e-12)
    except ValueError:
        return cell


@pytest.mark.slow
def test_libreoffice_reads_every_cell_of_every_export(api, store, tmp_path):
    skip_unless(shutil.which("soffice"), "there is no LibreOffice on PATH")
    expected = {}

    def save(name, path, **query):
        (tmp_path / f"{name}.xlsx").write_bytes(api.get(path, format="xlsx", **query).content)
        text = api.get(path, format="csv", **query).content.decode("utf-8-sig")
        expected[f"{name}-{path[1:].capitalize()}"] = parsed(text)

    def read(name):
        return parsed((tmp_path / f"{name}.csv").read_text("utf-8"))

    open_study(api, store, 300)
    for name, query in (ANALYSES | {"reports": {}, "codebook": {}}).items():
        save(name, f"/{name}", **query)
    odd = ["=1+1", "_x0041_ _x41_", 'Ñuñoa, "医" <&> 😀', "two  spaces", "a\ufffeb"]
    api.open(COPIED, SCHOOL | {"options": odd}, slug="odd")
    store_reports(store, "odd", {(1, 0, n): 1 for n in range(len(odd))})
    (tmp_path / "odd.xlsx").write_bytes(api.get("/reports", format="xlsx").content)
    open_with_long_texts(api, "😀", slug="long")
    (tmp_path / "long.xlsx").write_bytes(api.get("/codebook", format="xlsx").content)

    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", AS_CSV, *tmp_path.glob("*.xlsx")]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=180)
    for name, rows in expected.items():
        found = [[float(c) if as_value(c) is not c else c for c in row] for row in read(name)]
        assert found == [list(map(as_value, row)) for row in rows], name
    assert "not to be published" in str(read("estimates-About"))
    assert [row[-1] for row in read("odd-Reports")[1:]] == odd
    meanings = "".join(entry["meaning"] for entry in api.read("/codebook")["columns"])
    assert "".join(row[3] for row in read("long-Codebook")[1:]) == meanings


@pytest.mark.slow
def test_the_recipe_for_r_gives_the_share_and_the_difference(api, store, tmp_path):
    skip_unless(shutil.which("Rscript"), "there is no R on PATH")
    (recipe,) = re.findall(r"```r\n(.*?)```", (ROOT / "docs/analysis.md").read_text(), re.DOTALL)
    open_study(api, store, 600)
    for name, query in (("reports", {}), ("estimates", {"by": "year"})):
        content = api.get(f"/{name}", format="csv", **query).content
        (tmp_path / f"campus-{name}.csv").write_bytes(content)
    also = """e <- read.csv("campus-estimates.csv", fileEncoding = "UTF-8-BOM")
        cat("Estimates:", nrow(e), e$estimate[1])"""
    (tmp_path / "recipe.R").write_text(f"options(digits = 12)\n{recipe}{also}")
    printed = subprocess.check_output(["Rscript", "recipe.R"], cwd=tmp_path, text=True, timeout=60)
    share, arts, gap, rows, first = map(float, re.findall(r"(?<!\[)-?\d[\d.]*", printed))
    found = api.read("/estimates", by="school")["questions"]["copied"]
    in_arts, in_science = (subgroup["shares"][0]["estimate"] for subgroup in found["by"])
    assert [share, first] == pytest.approx([found["shares"][0]["estimate"]] * 2)
    assert [arts, gap] == pytest.approx([in_arts, in_science - in_arts])
    assert rows == content.count(b"\r\n") - 1
