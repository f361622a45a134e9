"""The files are those of tests/fixtures/make_labelled.py, from which the counts were taken."""

import math
import sys

import pytest

from tests.support.files import Counted, refused
from tests.support.needs import ROOT

pytestmark = pytest.mark.slow
PROGRAMS = {"sav": "SPSS", "dta": "Stata"}


@pytest.fixture(params=PROGRAMS)
def kind(request):
    return request.param


@pytest.fixture
def content(kind):
    pytest.importorskip("pyreadstat")
    return (ROOT / "tests" / "fixtures" / f"labelled.{kind}").read_bytes()


def test_labels_say_which_code_is_yes_and_name_the_groups(content):
    found = Counted(content, "took", by="site")
    assert found.counts == (4, 8, 2)
    assert list(found.groups.items()) == [("West", (3, 4)), ("East", (1, 4))]
    assert "('Refused') in 1 row, read as no value" in found.notes
    assert Counted(content, "taken stock", by="town").groups == {"Gävle": (1, 4), "Åre": (3, 3)}


def test_labels_outrank_the_codes_0_and_1(content):
    assert Counted(content, "turned", where=["site=West"]).counts == (3, 4, 1)
    assert Counted(content, "turned", where=["site=10"], yes=["1"]).counts == (1, 4, 1)


def test_missing_code_of_the_file_is_no_number_unless_the_user_keeps_it(content):
    clean = "q,age\n1,20\n1,30\n1,40\n0,50\n1,25\n0,35\n0,45\n"
    found = Counted(content, "took", regress=["age"])
    assert found.slopes == pytest.approx(Counted(clean, regress=["age"]).slopes)
    assert Counted(content, "took", no=["No", "Refused"]).counts == (4, 9, 1)
    with refused(r"row 9, column 'took': \w \('Refused'\) is neither"):
        Counted(content, "took", not_missing=["Refused"])


def test_labelled_codes_are_groups_in_a_regression_unless_they_are_divided(content):
    for reference in ("site=East", "site=20"):
        found = Counted(content, "took", regress=["site"], reference=[reference])
        assert found.slopes == pytest.approx({"site=West": math.log(9)})
    assert Counted(content, "took", regress=["site"]).slopes.keys() == {"site=East"}
    found = Counted(content, "took", regress=["site/1"])
    assert found.slopes == pytest.approx({"site/1": -math.log(9) / 10})


def test_without_pyreadstat_the_format_and_the_remedy_are_named(content, kind, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with refused(rf"{PROGRAMS[kind]}.*dpsurvey\[stats\].*CSV"):
        Counted(content, "took")


def test_cut_off_file_is_refused(content, kind):
    for size in (20, 200, len(content) // 2):
        with refused(f"{PROGRAMS[kind]}, but is damaged"):
            Counted(content[:size], "took")


def test_crash_in_pyreadstat_is_a_refusal(content, monkeypatch, tmp_path):
    (script := tmp_path / "crash.py").write_text("import os; os.kill(os.getpid(), 9)")
    monkeypatch.setattr("dpsurvey.datafiles.labelled._SCRIPT", str(script))
    with refused("is damaged"):
        Counted(content, "took")


def test_file_that_takes_too_long_is_refused_as_such(content, monkeypatch):
    monkeypatch.setattr("dpsurvey.datafiles.labelled._MOST_SECONDS", 0)
    with refused("over the limit of 0 seconds"):
        Counted(content, "took")


def test_box_with_no_value_was_not_ticked(content):
    assert Counted(content, "box").counts == (3, 10, 0)


def test_columns_that_would_not_fit_in_memory_are_refused(content, monkeypatch):
    monkeypatch.setattr("dpsurvey.datafiles.labelled._MAX_UNPACKED", 250)
    with refused("limit of 5 rows"):
        Counted(content, "took")
