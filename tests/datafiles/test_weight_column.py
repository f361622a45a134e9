import json

import pytest
from click.testing import CliRunner

from dpsurvey.cli import main
from tests.support.files import Counted, refused, workbook

# The weighted share of yes is 4.5 / 6 in the north, 1 / 4 in the south, and 0.55 in all.
ROWS = [(1, "north", 4.5), (0, "north", 1.5), (1, "south", 1), (0, "south", 3)]
CLEAN = "q,site,w\n" + "".join("{},{},{}\n".format(*row) for row in ROWS) * 25


def run(content, flags=""):
    arguments = ["analyse", "-", "--answer", "q", "--weight", "w", *flags.split()]
    arguments += ["--design", "direct"] * ("--epsilon" not in flags)
    return CliRunner().invoke(main, arguments, input=content)


def found(content, flags=""):
    return json.loads(run(content, f"{flags} --json").stdout)


def test_json_has_the_weighted_figures_with_their_cost_and_the_unweighted_ones():
    result = found(CLEAN, "--by site --regress site")
    plain = result["unweighted"]
    assert [own["shares"][0]["estimate"] for own in (result, plain)] == pytest.approx([0.55, 0.5])
    assert result["design_effect"] == pytest.approx(4 * 32.5 / 100)
    assert result["effective_size"] == pytest.approx(100 / 1.3)
    assert [own["effective_size"] for own in result["by"]] == pytest.approx([40, 40])
    assert [own["differences"][0]["estimate"] for own in (result, plain)] == pytest.approx(
        [-0.5, 0]
    )
    ratios = [own["regression"]["terms"][1]["odds_ratio"]["estimate"] for own in (result, plain)]
    assert ratios == pytest.approx([1 / 9, 1])
    assert result["pooled"] is None


def test_text_has_the_unweighted_figure_beside_each_weighted_one():
    lines = [" ".join(own.split()) for own in run(CLEAN, "--by site").stdout.splitlines()]
    assert "design effect (Kish) is 1.30, so the effective size is 77." in " ".join(lines)
    for start, end in [
        ("yes 55.0%", " 50.0%"),
        ("north 50 75.0%", " 50.0% 1.25 40"),
        ("south minus north -50.0", " * +0.0"),
    ]:
        assert any(own.startswith(start) and own.endswith(end) for own in lines), start


def test_pooled_estimate_is_said_to_be_unweighted():
    content = "q,w\n" + "1,3\n0,3\n1,1\n0,1\n" * 25
    assert "Pooled, and unweighted: 50.0% yes" in run(content, "--epsilon w").stdout


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",3\n", ", 3E0 \n"),
        workbook([["q", "site", "w"], *ROWS]),
    ],
    ids=["decimal comma", "exponent", "xlsx"],
)
def test_weights_are_read_as_other_numbers_are(content):
    assert found(content)["shares"][0]["estimate"] == pytest.approx(0.55)


def test_weight_that_could_be_read_in_two_ways_is_not_guessed():
    content = CLEAN.replace(",", ";").replace(".5", ",500")
    assert "could be 4500 or 4.5" in run(content).stderr
    assert found(content, "--decimal comma")["shares"][0]["estimate"] == pytest.approx(0.55)


def test_rows_with_no_weight_are_left_out_and_counted():
    content = CLEAN + "1,east,\n1,east,0\n1,east,NA\n1,east,-9\n,east,\n"
    result = found(content, "--missing w=-9 --by site")
    assert (result["responses"], result["missing"], result["weight_missing"]) == (100, 1, 4)
    assert result["unweighted"]["shares"][0]["estimate"] == 0.5 and len(result["by"]) == 2
    assert "in 4 rows, left out for having no weight" in run(content, "--missing -9 --json").stderr


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("-0.5", "row 102, column 'w': '-0.5' is negative"),
        ("#DIV/0!", "row 102, column 'w': '#DIV/0!' is not a number"),
        ("yes", "row 102, column 'w': 'yes' is not a number"),
        ("1e300", "row 102, column 'w': '1e300' is over .* the weight in row 4"),
    ],
)
def test_bad_weight_is_refused_by_its_row_unless_a_filter_leaves_it_out(cell, words):
    content = f"{CLEAN}1,east,{cell}\n"
    with refused(words):
        Counted(content, weight="w")
    result = found(content, "--where site=North --where site=SOUTH")
    assert (result["filtered_out"], result["shares"][0]["estimate"]) == (1, pytest.approx(0.55))


def test_column_that_cannot_be_the_weights_is_refused():
    with refused("--weight: column 'w' has no weight above 0"):
        Counted("q,w\n1,\n0,0\n", weight="w")
    with refused("--weight: the answer cannot be its own weight"):
        Counted(CLEAN, weight="q")


def test_regression_on_too_few_effective_people_says_so():
    with refused("effective size of 1.0 cannot fit 2 terms"):
        Counted(CLEAN + "1,north,1000000\n", weight="w", regress=["site"])


@pytest.mark.parametrize(
    "name", ["weight", "Survey Weight", "finalWgt", "wt_2", "Gewicht", "pweight"]
)
def test_column_that_looks_like_weights_gets_a_note_unless_it_is_in_use(name):
    content = CLEAN.replace(",w\n", f",{name}\n")
    assert f"unweighted, but column '{name}' may hold weights" in Counted(content).notes
    assert Counted(content, weight=name).notes == Counted(content, regress=[name]).notes == ""


@pytest.mark.parametrize(
    "content",
    [
        "q,Weight (kg)\n1,70\n",
        "q,What is your weight?\n1,70\n",
        "q,weight\n1,heavy\n",
        "q,weight\n1,\n",
        "level,epsilon,weight,q,q_a,q_b\nlow,1,70,1,1,0\n",
    ],
)
def test_other_columns_get_no_such_note(content):
    assert "may hold weights" not in Counted(content).notes


def test_filter_lists_the_values_of_its_column_when_one_is_not_there():
    notes = Counted(CLEAN, where=["w=3.0", "site=south", "site=north", "site=nort"]).notes
    assert "left out 75 rows" in notes
    assert "No row has 'nort'; the column has 'north', 'south'." in notes
    with refused("the rows that meet the earlier conditions have 'south'"):
        Counted(CLEAN, where=["w=3", "site=north"])
