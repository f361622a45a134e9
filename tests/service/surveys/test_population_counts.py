"""Population counts as people type and paste them."""

import pytest

from dpsurvey.errors import InvalidInput
from dpsurvey.model.survey import Survey
from dpsurvey.service.surveys import population_counts
from tests.support.api import definition
from tests.support.staff import plain


def question(*options):
    return Survey.parse(definition(plain("year", *options))).question("year")


YEAR = question("Year 1", "Year 10", "Master\u2019s, part-time")
CLEAN = [5200, 310, 1000]


@pytest.mark.parametrize(
    "text",
    [
        "Year 1: 5200\nYear 10: 310\nMaster\u2019s, part-time: 1000",
        "Year 1\t5,200\r\nYear 10\t310\r\nMaster's, part-time\t1,000\r\n",
        "YEAR 10;310\n\n year  1 ;5.200\n;\nmaster's, part-time;1.000",
        "Year 1 5 200\nYear 10 310\nMaster's, part-time 1\u00a0000",
        'Year 1,5200\nYear 10,310\n"Master\'s, part-time","1,000"',
        "Year\tStudents\nYear 1\t5200\nYear 10\t310\nMaster's, part-time\t1000\nTotal\t6510",
        "Enrolment in 2026\nYear\t2026\nYear 1\t5200\nYear 10\t310\nMaster's, part-time\t1000",
        "5200\n310\n1,000",
        "Students\n5,200\n310\n1,000\n6,510",
        "Year 1\t5.200E+03\nYear 10\t3,100E+02\nMaster's, part-time\t1e3",
        'n,Year\n5200,Year 1\n310,Year 10\n"1,000","Master\'s, part-time"\n6510,Total',
        population_counts.written(YEAR, {}) + "\n5200\n310\n1000",
        population_counts.written(YEAR, {})
        + "\nYear 1\t5200\nYear 10\t310\nMaster's, part-time\t1000",
    ],
)
def test_counts_are_read_however_they_are_set_out(text):
    assert list(population_counts.read(YEAR, text).values()) == CLEAN


def test_saved_counts_are_read_back_as_they_were():
    counts = dict(zip(YEAR.labels(), [12.345, None, 1234567], strict=True))
    assert population_counts.read(YEAR, population_counts.written(YEAR, counts)) == counts
    assert population_counts.read(YEAR, population_counts.written(YEAR, {})) == {}
    assert population_counts.read(YEAR, "Year 1: 48,5 %\nYear 10: 51.5%")["Year 1"] == 48.5


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Year 1: 5\nYear 2: 7", "“Year 2: 7” does not begin with one of its answers"),
        ("Yr 1: 5\nYear 10: 7", "“Yr 1: 5” does not begin"),
        ("5\tYr 1\n7\tYear 10", "“5\tYr 1” does not begin"),
        ("Yr one\t5 students\nYear 10\t7", "“Yr one\t5 students” does not begin"),
        ("Year 1: 80%\nYear 10: 30%", "add up to 110, and not to 100"),
        ("50%\n20%\n10%", "add up to 80, and not to 100"),
        ("Year 1: 800\nYear 10: 300\nTotal: 1,000", "add up to 1,100, and not to 1,000"),
        ("5\n6\n7\n19", "4 numbers for 3 answers"),
        ("Year 1\t48\t520", "must end in one number"),
        ("Year 1: many", "must end in one number"),
        ("Year 1: -5", "0 or more"),
        ("Year 1: 5\nYear 1: 6", "a second count"),
        ("5\n6", "2 numbers for 3 answers"),
        ("I do not know", "is not an answer with its count"),
        ("5\n" * 1001, "the limit is"),
    ],
)
def test_text_that_could_be_misread_is_refused_with_its_line(text, words):
    with pytest.raises(InvalidInput) as refusal:
        population_counts.read(YEAR, text)
    assert words in refusal.value.problems[0].message


def test_answers_that_are_numbers_are_not_mistaken_for_counts():
    steps = question("1", "2")
    assert population_counts.read(steps, "1: 200\n2\t300") == {"1": 200, "2": 300}
    with pytest.raises(InvalidInput):
        population_counts.read(steps, "1,200\n2,300")
