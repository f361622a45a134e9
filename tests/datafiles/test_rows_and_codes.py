"""No row is dropped, and no cell's meaning is changed, without a note that counts them."""

import io
import math
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.files import Counted, refused, workbook

TABLE = "id,q,age\n1,1,31\n2,0,44\n3,0,27\n"


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (TABLE.replace("age\n", "age\n,,years\n"), "labels or units: 1 (row 2"),
        (TABLE.replace("age\n", "age\nCase,Did you lie?,Your age\n"), "labels or units: 1"),
        (TABLE.replace("age\n", "age\n,(0 or 1),\n"), "labels or units: 1"),
        (TABLE.replace("age\n", "age\n,-,-\n"), "labels or units: 1"),
        (TABLE + "Total,1,102\n", "totals or remarks: 1 ('Total 1 102' on row 5)"),
        (TABLE + "Total,,102\nMean,0.33,34\n" + ",,\n" * 50, "totals or remarks: 2"),
        (TABLE + "\nExported on 1 March\n", "totals or remarks: 1"),
        (f"```csv\n{TABLE}```\n", "totals or remarks: 1"),
        (TABLE + "id,q,age\n", "Repeats of the header left out: 1"),
    ],
)
def test_row_that_is_nobodys_is_left_out_with_a_note(content, note):
    found = Counted(content)
    assert found.counts == (1, 3, 0) and note in found.notes


def test_row_that_was_left_out_can_be_kept():
    assert Counted(TABLE + "Total,1,9\n", last_row=5).counts == (2, 4, 0)
    assert Counted(TABLE.replace("age\n", "age\n,,old\n"), first_row=2).counts == (1, 3, 1)


@pytest.mark.parametrize(
    "content",
    [
        "rating,q\nGood,1\nPoor,0\nAverage,0\n",
        "damage,q\nSmall,1\nSmall,0\nTotal loss,0\n",
        "region,q\nOise,1\nAisne,0\nSomme,0\n",
        "Respondent ID,q\n,1\n7,0\n8,0\n",
        "note,step,q\n,Response,1\n,Cue,0\n,Response,0\n",
        "q,r,s\n1,NA,NA\n0,1,1\n0,1,0\n",
    ],
)
def test_person_is_not_taken_for_a_total_or_for_labels(content):
    found = Counted(content)
    assert (found.counts, found.notes) == ((1, 3, 0), "")


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ("0\n1\n0\n0\n", "0"),
        ("1\n0\n0\n0\n", "1"),
        ("no,Oslo\nyes,Bergen\nno,Oslo\n", "no"),
        ("1,F\n0,D\n1,A\n0,D\n1,A\n", "q"),
        ("P1,2024-03-01,1\nP2,2024-03-02,0\n", "q"),
        ("Same\nDifferent\nSame\nSame\n", "Same"),
    ],
)
def test_file_without_a_header_is_refused(content, answer):
    with refused("no row of column names: row 1 .*Add a row.*--header-row"):
        Counted(content, answer)


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ("y\nyes\nno\nno\n", "y"),
        ("n,y\n5,1\n6,0\n7,0\n", "y"),
        ("id,1,2\n5,1,1\n6,0,1\n7,0,0\n", "1"),
        ("town,2023,2024\na,1,1\nb,0,1\nc,0,0\n", "2023"),
    ],
)
def test_short_or_numbered_names_are_still_a_header(content, answer):
    assert Counted(content, answer).counts == (1, 3, 0)


@pytest.mark.parametrize(
    ("names", "yes", "no", "answer"),
    [
        ("2019,2020,2021", "1,{n},3", "0,{n},4", "2019"),
        ("2019,2023", "1,{n}", "0,{n}", "2019"),
        ("1,2,3,4", "{n},4,1,2", "{n},1,0,5", "3"),
        (",0,1,2", "{n},1,1,0", "{n},1,0,1", "1"),
        ("y,g", "Y,a", "N,b", "y"),
        ("name,Checked", "Oslo,yes", "Bergen,no", "Checked"),
    ],
)
def test_names_that_look_like_values_need_no_flag(names, yes, no, answer):
    rows = [(no if n % 3 else yes).format(n=20 + n) for n in range(12)]
    assert Counted("\n".join([names, *rows]), answer).counts == (4, 12, 0)


def test_first_of_some_numbered_people_is_not_taken_for_numbered_columns():
    with refused("no row of column names"):
        Counted("1,2,3\n2,1,4\n3,2,5\n4,1,3\n", "2", yes=["1"])


def test_row_with_a_code_that_the_user_named_is_a_persons():
    content = "q,age\nWould not say,\n1,31\n0,44\n0,27\nLeft the room,\n"
    assert Counted(content, missing=["Would not say", "Left the room"]).counts == (1, 3, 2)


def test_rows_that_equal_a_header_that_the_user_insists_on_are_people():
    assert Counted("1\n1\n0\n1\n", "1", header_row=1).counts == (2, 3, 0)


def test_somebodys_answer_is_never_taken_for_the_header():
    with refused("no column 'Fraud'; row 1 has 'id', 'seen', 'q'"):
        Counted("id,seen,q\n1,Fraud,no\n2,Theft,yes\n3,Theft,no\n", "Fraud")


def test_whole_words_of_a_long_name_find_its_column_and_ambiguity_shows_their_ends():
    stem = "Toss the coin, and then answer as it tells you. " * 9
    content = f'"{stem}[Lied]","{stem}[Stole]",Q10,language\n1,0,1,da\n1,1,0,sv\n'
    found = Counted(content, "stole")
    assert found.counts == (1, 2, 0) and "'stole' was taken to mean" in found.notes
    with refused(r"\[Lied\]' \(column 1\), .*\[Stole\]' \(column 2\)"):
        Counted(content, "the coin")
    for part in ("Q1", "age"):
        with refused("there is no column"):
            Counted(content, part)


@pytest.mark.parametrize("names", ["F N", "Y T", "no nein", "1 ja", "NO SI JA", "1 1,0 1,2 1.2"])
def test_groups_keep_their_spelling_and_stay_apart(names):
    rows = (f'{int(n == 0)},"{name}"\n' for name in names.split() for n in range(3))
    assert Counted("q,g\n" + "".join(rows), by="g").groups == dict.fromkeys(names.split(), (1, 3))


def pairs(first, second):
    """Make a file in which the odds of yes are 2 in the first group and 1/2 in the second."""
    return "q,g\n" + "".join(
        f'{q},"{g}"\n' for g, own in ((first, "110"), (second, "100")) for q in own
    )


def test_only_a_true_pair_of_yes_and_no_is_one_term_of_a_regression():
    assert Counted(pairs("F", "N"), regress=["g"]).slopes == pytest.approx({"g=N": -math.log(4)})
    found = Counted(pairs("ja", "nein"), regress=["g"])
    assert found.slopes == pytest.approx({"g": math.log(4)})
    assert "'ja' in 3 rows, read as 1" in found.notes


def test_no_is_the_baseline_in_any_language():
    found = Counted(pairs("Ja", "Nein"), regress=["g"], categorical=["g"])
    assert found.slopes == pytest.approx({"g=Ja": math.log(4)})


def test_arithmetic_on_a_column_is_not_taken_for_part_of_another_name():
    content = "q,g,g/10 (rounded)\n1,0,5\n1,0,6\n0,0,5\n1,10,6\n0,10,5\n0,10,7\n"
    assert Counted(content, regress=["g/10"]).slopes == pytest.approx({"g/10": -math.log(4)})


def test_comma_that_a_regression_reads_as_a_decimal_is_noted():
    found = Counted(pairs("1,5", "2"), regress=["g"])
    assert "'1,5' in 3 rows, read with a decimal comma" in found.notes
    assert "--categorical" in found.notes
    found = Counted(pairs("1,5", "2"), regress=["g"], categorical=["g"])
    assert (found.slopes, found.notes) == (pytest.approx({"g=2": -math.log(4)}), "")


def test_merged_spellings_and_likely_codes_are_counted():
    assert "'OSLO' in 1 row, counted with" in Counted("q,g\n1,Oslo\n0,Oslo\n0,OSLO", by="g").notes
    notes = Counted(TABLE + "4,1,50\n5,0,-99\n6,1,999\n", regress=["age"]).notes
    assert "'-99' in 1 row, read as a number" in notes and "'999' in 1 row" in notes


def test_code_for_no_value_names_each_column_that_it_hit_and_can_be_kept_to_one():
    content = pairs("7", "8") + "7,8\n"
    found = Counted(content, missing=["7"], by="g")
    assert found.groups == {"8": (1, 3)}
    assert "'q' has '7' in 1 row" in found.notes and "'g' has '7' in 3 rows" in found.notes
    assert Counted(content, missing=["q=7"], by="g").groups == {"7": (2, 3), "8": (1, 3)}
    assert "'gg=7' names no column" in Counted(content, missing=["q=7", "gg=7"]).notes
    assert Counted("q\n1\n0\n9=Refused\n", missing=["9=Refused"]).counts == (1, 2, 1)


def test_word_for_no_value_is_noted_and_can_be_a_group():
    assert "'NA' in 3 rows, read as no value" in Counted(pairs("NA", "SA"), by="g").notes
    for typed in ("NA", "g=na"):
        found = Counted(pairs("NA", "SA"), by="g", not_missing=[typed])
        assert (found.groups, found.notes) == ({"NA": (2, 3), "SA": (1, 3)}, "")


def test_whole_number_is_an_answer_however_it_is_written():
    assert Counted("q;x\n1E+00;a\n0E+00;a\n1,00E+00;a\n0.000;a\n1.000000;a").counts == (3, 5, 0)
    assert Counted("q\n2.0E+00\n1E+00\n1\n", yes=["2"]).counts == (1, 3, 0)


def test_only_other_value_is_the_opposite_with_a_note_unless_it_is_plainly_no_answer():
    assert "'2' in 2 rows, read as no because" in Counted("q\n1\n2\n2\n", yes=["1"]).notes
    for other in ("Did you lie?", "-99", "999"):
        with refused("row 2, .* is neither yes nor no"):
            Counted(f"q\n{other}\n1\n1\n", yes=["1"])


def test_column_of_yes_and_nothing_says_how_to_count_the_empty_cells():
    content = "id,q\n1,1\n2,\n3,\n"
    assert "empty cell in 2 rows" in Counted(content).notes
    assert Counted(content, no=["(empty)"]).counts == (1, 3, 0)


_ROW = st.tuples(st.sampled_from(["1", "0", ""]), st.sampled_from("abc"), st.sampled_from("xyz"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(_ROW, max_size=25), st.sets(st.sampled_from("bc")), st.sets(st.sampled_from("yz")))
def test_conditions_keep_exactly_the_rows_that_meet_them(rows, wanted, unwanted):
    rows, wanted = [("1", "a", "x"), *rows], wanted | {"a"}
    content = "q,first,second\n" + "".join(",".join(row) + "\n" for row in rows)
    where = [f"first={own}" for own in wanted] + [f"second!={own}" for own in unwanted]
    kept = [q for q, first, second in rows if first in wanted and second not in unwanted]
    found = Counted(content, where=where)
    assert found.counts == (kept.count("1"), len(kept) - kept.count(""), kept.count(""))
    said = [int(part.split()[0]) for part in found.notes.split("which left out ")[1:]]
    assert sum(said) == len(rows) - len(kept)


def test_rows_that_are_left_out_need_not_be_readable_and_a_wrong_condition_is_refused():
    content = "q,wave\n1,2\n0,2.0\ntesting,pilot\n"
    assert Counted(content, where=["wave=2"]).counts == (1, 2, 0)
    with refused("--where: no row is left .* 'pilot'"):
        Counted(content, where=["wave=3"])
    with refused("--where: 'wave' must be a column and a value"):
        Counted(content, where=["wave"])


def test_sheet_of_data_is_preferred_to_a_codebook_before_it():
    codebook = [["name", "meaning"], ["id", "A number"], ["q", "Lied?"], ["age", "In years"]]
    content = workbook(about=codebook, data=[["id", "q"], [1, 1], [2, 0]])
    assert Counted(content).counts == (1, 2, 0)


def test_download_that_is_still_zipped_is_named_as_such():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("Survey.csv", TABLE)
    with refused("zip archive that holds 'Survey.csv'. Unpack it"):
        Counted(out.getvalue())
