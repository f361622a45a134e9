"""Forms as people save them, and files that are no forms."""

import datetime
import io
import random
import shutil
import struct
import subprocess
import zipfile

import pytest

from dpsurvey.errors import InvalidInput
from tests.support.needs import reference_file, skip_unless
from tests.support.xlsforms import CAMPUS, CHOICES, imported, read, table, told, workbook

ONE = "type | name | label\nselect_one yn | q | Q"


def changed(rows, old, new):
    return [[new if cell == old else cell for cell in row] for row in rows]


SAVED_AS = {
    "capitals": lambda rows: [[f" {cell.upper()} " for cell in rows[0]], *rows[1:]],
    "title": lambda rows: [["Campus survey"], [], *rows],
    "empty rows": lambda rows: [[], *rows[:3], *[[]] * 100, *rows[3:]],
    "empty columns": lambda rows: [[None, *row[:2], *[None] * 30, *row[2:]] for row in rows],
    "repeated header": lambda rows: [*rows[:3], rows[0], *rows[3:]],
    "types": lambda rows: changed(rows, "select_one yn", "Select_One\xa0 yn"),
}


@pytest.mark.parametrize("change", SAVED_AS)
def test_an_untidy_file_gives_the_clean_result(change):
    survey, choices = (SAVED_AS[change](table(own)) for own in (CAMPUS, CHOICES))
    assert imported(None, None, **{"Survey ": survey, "CHOICES": choices}) == imported(CAMPUS)


@pytest.mark.parametrize("required", ["Yes", "TRUE", "true()", True, 1])
def test_required_may_be_spelt_in_each_usual_way(required):
    assert imported(changed(table(CAMPUS), "yes", required)) == imported(CAMPUS)


def test_required_in_unknown_words_is_reported():
    form = imported(changed(table(CAMPUS), "yes", "VRAI"))
    assert (form.survey.by_id["age"].optional, told(form)["REQUIRED"]["age"]) == (True, "VRAI")


def test_names_saved_as_numbers_are_the_same_names():
    survey = "type|name|label|relevant\nselect_one n|a|A\nselect_one n|b|B|${a} = '2' or ${a} = 3"
    choices = [["list_name", "name", "label"], ["n", 1, "X"], ["n", 2.0, "Y"], ["n", "3", "Z"]]
    assert imported(survey, choices).survey.by_id["b"].show_if.answers == ("2", "3")


def test_a_label_that_became_a_date_and_an_option_without_a_list_are_reported():
    choices = [*table(CHOICES), ["yn", "few", datetime.date(2030, 1, 2)], [None, "many", "Many"]]
    assert told(imported(ONE, choices)) == {
        "DATE_CELL": {"row 7 of the sheet choices": ""},
        "STRAY_ROW": {"row 8 of the sheet choices": ""},
    }


def packed(content):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", content)
    return saved.getvalue()


def many(kind, count):
    return workbook(ONE + "".join(f"\n{kind} | q{n} | Q" for n in range(count)))


REFUSED = {
    "which is an Excel workbook": lambda: b"type,name,label",
    "it is damaged": lambda: workbook(ONE)[:-40],
    "has a password": lambda: b"\xd0\xcf\x11\xe0" + bytes(600),
    "a sheet named 'survey'. It has 'choices', 'data'": lambda: workbook(None, data=ONE),
    "no header row with the columns 'type' and 'name'": lambda: workbook("age | sex\n30 | f"),
    "has no questions": lambda: workbook("type | name | label"),
    "two columns for 'label'": lambda: workbook("type|name|label|Label\ninteger|q|A|B"),
    "row 3 of the sheet 'survey' has no type": lambda: workbook(f"{ONE}\n | r | R"),
    "Row 5: List name not in choices sheet: no": lambda: workbook(f"T\n \n{ONE}\nselect_one no|r"),
    "none of its questions can be asked here. Free text": lambda: workbook("type|name\ntext|q"),
    "over 100 questions": lambda: many("integer", 100),
    "over 100 notes": lambda: many("note", 101),
    "the limit of 2,000 rows": lambda: workbook([*table(ONE), *[[]] * 2000, ["note"]]),
    "the limit for an XLSForm is 4 MiB": lambda: b"PK" + bytes(4 << 20),
    "unpacks to over the limit of 20 MiB": lambda: packed(bytes(21 << 20)),
    "600,000 XML elements": lambda: packed(b"<c/>" * 600_001),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_that_cannot_be_imported_is_refused_with_the_cause(message):
    with pytest.raises(InvalidInput, match=message):
        read(REFUSED[message]())


def test_an_xls_file_whose_sectors_form_a_loop_is_refused():
    def entry(name, kind, child, start):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBBiii36xii4x", name, len(name), kind, 1, -1, -1, child, start, 512)

    head = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16)
    head += struct.pack("<5H10x9i", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, 2, 1, -2, 0, 0)
    directory = entry("Root Entry", 5, 1, 3) + entry("Workbook", 2, -1, 0)
    table_of_sectors, looped = struct.pack("<4i", -3, -2, -2, -2), struct.pack("<2i", 1, 0)
    raw = head.ljust(512, b"\xff") + table_of_sectors.ljust(512, b"\xff")
    raw += directory.ljust(512, b"\0") + looped.ljust(512, b"\xff") + bytes(512)
    with pytest.raises(InvalidInput, match="it is damaged"):
        read(raw)


def muddled(rng):
    sheets = [table(CAMPUS), table(CHOICES)]
    cells = [cell for sheet in sheets for row in sheet for cell in row]
    cells += [
        "range",
        "parameters",
        "label::fr",
        "${",
        "<b>",
        "*",
        7,
        True,
        "begin repeat",
        "label",
    ]
    cells += [
        "image",
        "list-nolabel",
        "field-list",
        "acknowledge",
        "select_multiple ${age}",
        "1e999",
    ]
    for _ in range(rng.randint(1, 4)):
        row = rng.choice(rng.choice(sheets[:1] * 3 + sheets)[:-1])
        row[rng.randrange(len(row))] = rng.choice(cells)
    return workbook(*sheets)


@pytest.mark.slow
def test_a_muddled_form_is_imported_or_refused_as_a_file():
    rng, outcomes = random.Random(0), set()
    for _ in range(40):
        try:
            outcomes.add(type(read(muddled(rng))).__name__)
        except InvalidInput as refusal:
            outcomes.add(refusal.problems[0].field)
    assert outcomes == {"ImportedForm", "file"}


@pytest.mark.slow
def test_a_form_saved_as_xls_by_libreoffice_gives_the_same_result(tmp_path):
    skip_unless(shutil.which("soffice"), "there is no LibreOffice on PATH")
    (tmp_path / "form.xlsx").write_bytes(workbook(changed(table(CAMPUS), "yes", True)))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xls", "form.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert read((tmp_path / "form.xls").read_bytes()) == imported(CAMPUS)


@pytest.mark.parametrize(
    ("name", "questions", "left_out"),
    [
        ("case_insensitivity.xlsx", 1, "EXTERNAL"),
        ("flat_xlsform_test.xlsx", 12, "METADATA"),
        ("specify_other.xlsx", 1, "OTHER"),
        ("table-list.xls", 4, "MEDIA"),
    ],
)
def test_the_example_forms_of_pyxform_are_imported(name, questions, left_out):
    form = read(reference_file(f"xlsforms/{name}").read_bytes())
    assert (len(form.survey.questions), left_out in told(form)) == (questions, True)
