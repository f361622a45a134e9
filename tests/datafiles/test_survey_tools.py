"""Small files in the layout of each survey tool, with counts made by hand."""

import csv
import datetime
import io
import json
import re

import pytest

from dpsurvey.datafiles.formats import ReadOptions
from dpsurvey.datafiles.reader import open_file, outline
from tests.support.files import Counted, refused, workbook


def text(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def advice(found, about):
    """Return the conditions that the note about something says to use."""
    (line,) = [line for line in found.notes.splitlines() if about in line]
    return re.findall(r"--where '([^']*)'", line)


NAMES = ["StartDate", "Status", "Finished", "ResponseId", "Q2", "Q3", "Q5_1", "Q5_2"]
WORDING = [
    "Start Date",
    "Response Type",
    "Finished",
    "Response ID",
    "Did you\npad a claim?",
    "Site",
]
WORDING += ["Where? - Home", "Where? - Office"]
IDS = [json.dumps({"ImportId": name}) for name in NAMES[:6]]
IDS += [json.dumps({"ImportId": "QID5", "choiceId": n}) for n in "12"]
DAY = datetime.datetime(2024, 3, 1, 9, 30)
PEOPLE = [
    [DAY, "Survey Preview", True, "R_1a", "Yes", "Leeds", "Home", None],
    [DAY, "IP Address", True, "R_2b", "Yes", "Leeds", "Home", "Office"],
    [DAY, "IP Address", True, "R_3c", "No", "York", None, "Office"],
    [DAY, "Spam", True, "R_4d", "Yes", "York", None, "Office"],
    [DAY, "IP Address", False, "R_5e", "No", "York", None, "Office"],
    [DAY, "IP Address", False, "R_6f", None, None, None, None],
]
CODES = {"Survey Preview": 1, "IP Address": 0, "Spam": 8, True: 1, False: 0, "Yes": 1, "No": 2}
CODES |= {"Home": 1, "Office": 1}
NUMBERS = [[CODES.get(cell, cell) for cell in row] for row in PEOPLE]
GERMAN = ["Anfangsdatum", "Antworttyp", "Beendet", "Antwort-ID", *WORDING[4:]]
LEGACY = [["V1", "V2", "V3", "V4", *NAMES[4:]], ["StartDate", "Status", "Finished", "ResponseID"]]
LEGACY[1] += WORDING[4:]
QUALTRICS = {
    "three rows": text([NAMES, WORDING, IDS, *PEOPLE]),
    "numbers": text([NAMES, WORDING, IDS, *NUMBERS]),
    "no import ids": text([NAMES, WORDING, *PEOPLE]),
    "no wording": text([NAMES, IDS, *PEOPLE]),
    "names alone": text([NAMES, *NUMBERS]),
    "german": text([NAMES, GERMAN, *PEOPLE]),
    "legacy": text([*LEGACY, *NUMBERS]),
    "utf-16 tsv": text([NAMES, WORDING, IDS, *PEOPLE], delimiter="\t").encode("utf-16"),
    "xlsx": workbook([NAMES, WORDING, *PEOPLE]),
    "blank lines": text([NAMES, WORDING, IDS, *PEOPLE], lineterminator="\r\r\n"),
    "joined": text([NAMES, WORDING, IDS, *PEOPLE[:3], NAMES, WORDING, IDS, *PEOPLE[3:]]),
}


@pytest.mark.parametrize("way", QUALTRICS)
def test_qualtrics_file_gives_its_count_and_says_how_to_leave_out_previews(way):
    asked = {"answer": "Q2", "yes": ["Yes", "1"], "by": "Q3"}
    found = Counted(QUALTRICS[way], **asked)
    assert (found.counts, found.groups) == ((3, 5, 1), {"Leeds": (2, 2), "York": (1, 3)})
    assert "previews, tests or spam: 2" in found.notes and "unfinished: 1" in found.notes
    where = advice(found, "previews") + advice(found, "unfinished")
    found = Counted(QUALTRICS[way], where=where, **asked)
    assert found.counts == (1, 2, 0) and "although" not in found.notes


@pytest.mark.parametrize("way", ["three rows", "numbers", "no import ids", "xlsx"])
def test_qualtrics_box_that_is_empty_is_a_no(way):
    found = Counted(QUALTRICS[way], "Q5_1")
    assert found.counts == (2, 6, 0) and "empty cell in 4 rows, read as a box" in found.notes
    assert Counted(QUALTRICS[way], "Q5_1", missing=["(empty)"], yes=["Home", "1"]).counts[1] == 2


def test_qualtrics_column_is_found_by_its_wording_and_by_the_old_flags():
    content = QUALTRICS["three rows"]
    assert "Qualtrics's header: 2 (rows 2 and 3)" in Counted(content, "pad a claim").notes
    for options in ({}, {"first_row": 4}, {"first_row": 3}, {"header_row": 2, "first_row": 4}):
        assert Counted(content, "Did you pad a claim?", **options).counts == (3, 5, 1)


def test_qualtrics_code_for_seen_but_unanswered_is_no_answer_and_no_group():
    rows = [[DAY, 0, 1, "R_1", *own] for own in ([1, 7, 1, 1], [-99, 7, -99, 1], [1, -99, None, 1])]
    content = text([NAMES, WORDING, IDS, *rows])
    found = Counted(content, "Q2", yes=["1"], by="Q3")
    assert (found.counts, found.groups) == ((2, 2, 1), {"7": (1, 1)})
    assert "'Q3' has '-99' in 1 row" in found.notes
    assert Counted(content, "Q5_1").counts == (1, 2, 1)


def test_status_codes_of_another_file_are_not_taken_for_previews():
    assert Counted("Status,Finished,q\n1,0,1\n2,1,0\n8,1,0\n").notes == ""


SURVEYMONKEY = """Respondent ID,Ever lied?,Which days?,,,Have you?,,Ever hid it?,,,,,,,,,
,Response,Sun,Mon,Other (please specify),Gambled,Smoked,Yes,No,Unsure,a,b,c,d,e,f,g
1101,Yes,Sun,Mon,Feast days,Yes,No,Yes,,,a,b,c,d,e,f,g
1102,No,,Mon,,Yes,,,No,,,,,,,,
1103,No,,,,,No,,,Unsure,,,,,,,
1104,,Sun,,,Yes,Yes,,No,,,,,,,,
"""


@pytest.mark.parametrize("as_workbook", [False, True])
@pytest.mark.parametrize(
    ("answer", "counts"),
    [
        ("Ever lied?", (1, 3, 1)),
        ("Sun", (2, 4, 0)),
        ("Which days? [Mon]", (2, 4, 0)),
        ("Gambled", (3, 3, 1)),
        ("Smoked", (1, 3, 1)),
        ("Ever hid it? [Yes]", (1, 3, 1)),
    ],
)
def test_surveymonkey_boxes_grids_and_questions_each_give_their_count(answer, counts, as_workbook):
    rows = [[cell or None for cell in row] for row in csv.reader(SURVEYMONKEY.splitlines())]
    found = Counted(workbook(rows) if as_workbook else SURVEYMONKEY, answer)
    assert found.counts == counts and "SurveyMonkey's header: 1 (row 2)" in found.notes


def test_surveymonkey_box_exported_as_its_position_is_a_tick_but_a_grid_is_not():
    content = "RespondentID,Days?,,Did you?,\n,Sun,Mon,Lie,Steal\n1,1,2,1,1\n2,,2,,2\n3,1,,1,1\n"
    assert Counted(content, "Mon").counts == (2, 3, 0)
    assert Counted(content, "Lie", yes=["1"]).counts == (2, 2, 1)


def test_surveymonkey_row_of_a_grid_that_is_answered_late_is_no_box():
    content = "Respondent ID,Did you?,\n,Lie,Steal\n" + "1,Yes,\n" * 300 + "2,No,No\n"
    assert Counted(content, "Steal").counts == (0, 1, 300)


EXPANDED = """Collector ID,Hid it?,,Coins?,,Site?,,,Days?,,Have you?,,,
,No,Yes,Same,Different,Leeds,York,Other,Sun,Mon,Lied - Yes,Lied - No,Stolen - Yes,Stolen - No
2651,,Yes,Same,,Leeds,,,Sun,Mon,Lied - Yes,,,Stolen - No
2651,No,,,Different,,York,,,Mon,,Lied - No,,Stolen - No
2651,No,,Same,,,York,,Sun,,,Lied - No,Stolen - Yes,
2651,No,,,,,,At sea,,Mon,,,,Stolen - No
2651,,,,,,,,,,,,,
"""


def expanded(first_name="Respondent ID", positions=False):
    """Return that file with its first column, and perhaps with a tick as its box's position."""
    top, parts, *people = csv.reader(EXPANDED.splitlines())
    starts = [max(n for n in range(place + 1) if top[n]) for place in range(len(top))]
    for row in people if positions else ():
        row[1:] = [n - starts[n] + 1 if c == parts[n] else c for n, c in enumerate(row) if n]
    numbered = ([1100 + number, *row] for number, row in enumerate(people))
    return text([[first_name, *top], ["", *parts], *numbered])


@pytest.mark.parametrize(
    "content", [expanded(), expanded("Befragten-ID"), expanded(positions=True)]
)
def test_surveymonkey_question_with_a_column_for_each_option_is_read_as_one(content):
    found = Counted(content, "hid it", by="Site?")
    assert found.counts == (1, 4, 1) and "3 columns of 'Site?', one for each" in found.notes
    assert found.groups == {"Leeds": (1, 1), "Other": (0, 1), "York": (0, 2)}
    assert Counted(content, "Coins?", yes=["Same"], no=["Different"]).counts == (2, 3, 2)
    assert Counted(content, "Days?", yes=["Mon"]).counts == (3, 4, 1)
    assert Counted(content, "Days?", yes=["Mon"], no=["(empty)"]).counts == (3, 5, 0)
    assert Counted(content, "Lied").counts == (1, 3, 2)
    assert Counted(content, "Hid it? [Yes]", where=["Site?=York"]).counts == (0, 2, 0)
    with refused("'Different' and 'Same', and either could be yes"):
        Counted(content, "Coins?")


def test_surveymonkey_question_is_offered_just_before_its_options():
    titles = outline(io.BytesIO(expanded().encode()), ReadOptions(), None, 60).titles
    assert list(titles)[2:6] == ["Hid it?", "Hid it? [No]", "Hid it? [Yes]", "Coins?"]


def test_surveymonkey_grid_of_numbers_is_not_taken_for_boxes():
    content = "Respondent ID,Did you?,,\n,Lie,Steal,Idle\n1,1,2,1\n2,1,2,2\n3,,,\n"
    assert Counted(content, "Steal", yes=["1"], no=["2"]).counts == (0, 2, 1)
    with refused("'2' is neither"):
        Counted(content, "Steal")


LIMESURVEY = """"id";"submitdate";"lastpage";"G1";"G2[SQ001]";"G2[SQ002]";"G3[SQ001]";"G3[SQ002]"
"1";"1980-01-01 00:00:00";"3";"Y";"Y";"";"Y";"N"
"2";"1980-01-01 00:00:00";"3";"N";"";"Y";"";"Y"
"3";"";"2";"N";"";"Y";"Y";"N"
"4";"";"1";"N/A";"N/A";"N/A";"N/A";"N/A"
"""


def test_limesurvey_boxes_grids_and_unfinished_rows_are_told_apart():
    found = Counted(LIMESURVEY, "G1")
    assert found.counts == (1, 3, 1) and "'N/A' in 1 row" in found.notes
    assert Counted(LIMESURVEY, "G1", where=advice(found, "unfinished: 1")).counts == (1, 2, 0)
    assert Counted(LIMESURVEY, "G2[SQ001]").counts == (1, 3, 1)
    assert Counted(LIMESURVEY, "G3[SQ001]").counts == (2, 2, 2)


@pytest.mark.parametrize(
    "names",
    [
        "id. Response ID,submitdate. Date submitted,lastpage. Last page,G2[SQ001]. Which? [Lie],"
        "G2[SQ002]. Which? [Steal],G2[other]. Which? [Other]",
        "Antwort ID,Datum Abgeschickt,Letzte Seite,Was? [Lie],Was? [Steal],Was? [Sonstiges]",
        "ID de la réponse,Date de soumission,Dernière page,Quoi [Lie],Quoi [Steal],Quoi [Autre]",
    ],
)
def test_limesurvey_is_known_under_each_of_its_headings(names):
    content = f"{names}\n1,2024-03-01 09:30:00,2,Y,,\n2,2024-03-01 09:35:00,2,,Y,Naps\n3,,1,,Y,\n"
    found = Counted(content, "Lie")
    assert found.counts == (1, 3, 0)
    assert Counted(content, "Lie", where=advice(found, "unfinished: 1")).counts == (1, 2, 0)
    assert Counted(content, "Lie", where=["column 2=2024-03-01 09:35:00"]).counts == (0, 1, 0)
    assert len(Counted(content, "Lie", by="column 2").groups) == 2


def test_limesurvey_rows_that_differ_only_in_their_dates_are_held_once():
    rows = "".join(f"2024-03-01 09:30:{second:02},2,Y\n" for second in range(60))
    stream = io.BytesIO(f"submitdate,lastpage,q\n{rows},1,Y\n".encode())
    with open_file(stream, ReadOptions(), "q") as reader:
        assert list(reader.read([0, 2], dates={0}).columns[2].count) == [60, 1]


def test_box_that_has_other_values_further_down_has_no_group_of_empty_cells():
    content = "q,g[1]\n" + "1,1\n" * 250 + "0,2\n0,\n"
    assert Counted(content, by="g[1]").groups == {"1": (250, 250), "2": (0, 1)}


@pytest.mark.parametrize(
    ("cells", "choice", "yes"),
    [
        ("Lie, Steal|Lie|Steal|Idle; mostly", "Lie", 2),
        ("Theft, petty,Fraud|Theft, petty|Fraud|Theft", "Theft", 1),
        ("Idle;Steal|Lie|Steal|Idle", "Lie", 1),
        ("1,0|0,0|1,0|1", "0", 1),
    ],
)
def test_list_is_split_at_the_sign_that_its_tool_used(cells, choice, yes):
    content = text([["id", "q"], *enumerate(cells.split("|"))])
    assert Counted(content, yes=[choice]).counts == (yes, 4, 0)


@pytest.mark.parametrize(
    "cells", ["Agree|Agree, fully|Disagree|Disagree, fully", "Agree|Disagree|Unsure; sorry"]
)
def test_single_answers_with_commas_or_semicolons_are_not_lists(cells):
    with refused("is neither yes nor no"):
        Counted(text([["id", "q"], *enumerate(cells.split("|"))]), yes=["Agree"])


@pytest.mark.parametrize("cells", ["Lie;Steal|Steal|Lie|Idle|", "Lie, Steal|Steal|Lie|Idle|"])
@pytest.mark.parametrize("answer", ["Which?", "which"])
def test_google_forms_list_is_a_yes_if_it_has_the_choice(cells, answer):
    content = text([["Timestamp", "Which?"], *([DAY, cell] for cell in cells.split("|"))])
    found = Counted(content, answer, yes=["Steal"])
    assert found.counts == (2, 4, 1) and "in 2 rows, read as no because" in found.notes


def test_lists_with_no_choice_named_say_what_to_name():
    with refused("list ticked choices, name the one .* --yes"):
        Counted("id,q\n1,Lie;Steal;\n2,Lie;\n")


def test_comma_inside_one_answer_does_not_make_a_list():
    with refused("'Agree, mostly' is neither"):
        Counted('q,x\nAgree,1\n"Agree, mostly",2\nAgree,3\n', yes=["Agree"])


def test_microsoft_forms_semicolons_and_hard_spaces_change_nothing():
    rows = [["ID", "Did you\u00a0lie?_x000D_\n", "Team\u00a0"], [1, "Yes;", "Big\u00a0shop;"]]
    rows += [[2, "No\u00a0;", "Big shop;"], [3, "No;", "Desk;Big shop;"]]
    found = Counted(workbook(rows), "Did you lie?", by="Team")
    assert found.groups == {"Big shop;": (1, 2), "Desk;Big shop;": (0, 1)}


def test_choice_in_a_list_is_not_taken_for_a_header_between_semicolons():
    content = "ID,Steal,Seen\n1,Yes,Lie;Steal;\n2,No,Lie;Steal;\n3,No,Idle;Lie;\n"
    assert Counted(content, "Steal").counts == (1, 3, 0)


def test_repeated_name_is_settled_by_its_number():
    content = "Timestamp,Lied?,Lied?\n2024/03/01 9:30,Yes,No\n2024/03/01 9:31,Yes,Yes\n"
    with refused("both called 'Lied\\?'. Give 'column 2' or 'column 3'"):
        Counted(content, "Lied?")
    assert Counted(content, "column 3").counts == (1, 2, 0)


REDCAP = """record_id,redcap_repeat_instrument,redcap_repeat_instance,drug___1,intake_complete,\
lapse,diary_complete
1,,,1,2,,
1,diary,1,,,1,2
1,diary,2,,,0,2
2,,,0,2,,
2,diary,1,,,0,2
3,,,0,0,,
"""
REDCAP_LABELS = """Record ID,Repeat Instrument,Repeat Instance,Used? (choice=A),Complete?
1,,,Checked,Complete
1,Diary,1,,
2,,,Unchecked,Complete
3,,,Unchecked,Incomplete
"""


@pytest.mark.parametrize(("content", "answer"), [(REDCAP, "drug___1"), (REDCAP_LABELS, "choice=A")])
def test_redcap_rows_of_other_forms_are_not_people(content, answer):
    found = Counted(content, answer)
    assert found.counts == (1, 3, 0) and "left out as events or forms" in found.notes
    assert Counted(content, answer, where=advice(found, "incomplete: 1")).counts == (1, 2, 0)


def test_redcap_box_that_holds_its_label_is_a_no_where_it_is_empty():
    content = "Record ID,Used? (choice=Beer),Complete?\n1,Beer,Complete\n2,,Complete\n"
    assert Counted(content, "Beer").counts == (1, 2, 0)


def test_redcap_record_that_answered_twice_is_pointed_out():
    assert "3 rows with a report have only 2 different" in Counted(REDCAP, "lapse").notes
    found = Counted(REDCAP, "lapse", where=["redcap_repeat_instance=1"])
    assert found.counts == (1, 2, 0) and "different" not in found.notes


def test_condition_may_name_a_column_that_has_an_equals_sign():
    found = Counted(REDCAP_LABELS, "choice=A", where=["Used? (choice=A)!=Checked"])
    assert found.counts == (0, 2, 0)


KOBO = [
    ["start", "work/bribe", "work/who", "work/who/police", "_validation_status", "_index"],
    ["", "#indicator+bribe", "", "", "", ""],
    ["2024-03-01T09:30:00.000+03:00", "yes", "police court", 1, "Approved", 1],
    ["2024-03-01T09:40:00.000+03:00", "no", "court", 0, "", 2],
    ["2024-03-01T09:50:00.000+03:00", "yes", "police", 1, "Not Approved", 3],
]


def test_kobo_question_is_found_without_its_group():
    content = text(KOBO, delimiter=";", quoting=csv.QUOTE_ALL)
    found = Counted(content, "bribe", by="who")
    assert (found.counts, len(found.groups)) == ((2, 3, 0), 3)
    assert Counted(content, "who", yes=["police"]).counts == (2, 3, 0)
    assert Counted(content, "police", where=advice(found, "not approved: 1")).counts == (1, 2, 0)


def test_kobo_sheet_of_repeats_is_found_and_its_rows_are_not_called_people():
    content = workbook(main=KOBO, visits=[["paid", "_parent_index"], [1, 1], [0, 1], [0, 2]])
    found = Counted(content, "paid")
    assert found.counts == (1, 3, 0)
    assert "sheet 'visits', not 'main'" in found.notes and "only 2 different" in found.notes
