import io
import json
import re

import pytest

from dpsurvey.datafiles.analyse import AnalysisRequest, analyse

CLEAN = "q,town,age\n" + "".join(
    f"{'yes' if n % 5 < 2 else 'no'},{'Åbo' if n % 3 else '<b>Lund'},{20 + n % 7}\n"
    for n in range(600)
)
WARNER = {"answer": "q", "design": "warner", "p": "3/4"}


def upload(organiser, text=CLEAN, saved_as="utf-8", **fields):
    token = organiser.visit("/admin/analyse").value("csrf_token")[0]
    data = {
        "csrf_token": token,
        "file": (io.BytesIO(text.encode(saved_as)), "reports.csv"),
    } | fields
    return organiser._arrive(organiser.client.post("/admin/analyse", data=data))


def test_columns_are_offered_once_a_file_is_chosen(organiser):
    page = upload(organiser, "My study\n" + CLEAN, action="columns").page
    assert [option["value"] for option in page.select("#answer option")] == ["", "q", "town", "age"]


def test_page_gives_the_numbers_of_the_command(organiser):
    upload(organiser, by="town", regress=["town"], terms="age/10", **WARNER)
    request = AnalysisRequest("q", "warner", {"p": "3/4"}, "town", ("town", "age/10"))
    expected = analyse(io.BytesIO(CLEAN.encode()), request).as_json()
    assert json.loads(organiser.page.select_one("#json").text) == expected
    assert "About 30% truly answered yes" in organiser.text
    assert "cannot be told apart" in organiser.text and not organiser.page.b


def test_field_in_a_message_is_named_by_a_label_that_can_be_seen(organiser):
    coded = CLEAN.replace("yes", "1").replace("no", "2")
    assert upload(organiser, coded, **WARNER).status == 422
    assert "row 4, column 'q'" in organiser.text
    buttons = organiser.page.select("[role=alert] button[name=yes]")
    assert {own.text: own["value"] for own in buttons} == {"1 means yes": "1", "2 means yes": "2"}
    assert organiser.value("p") == ["3/4"]
    assert "About 30%" in upload(organiser, coded, yes="1", **WARNER).text
    assert upload(organiser, coded + "3,Åbo,20\n", **WARNER).status == 422
    assert "type each answer into “Means yes”, “Means no” or" in organiser.text
    assert organiser.page.select_one("details[open] label[for=yes]").text == "Means yes"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"file": ""}, "choose a file"),
        ({"answer": ""}, "“Column of yes/no reports”: choose"),
        ({"p": ""}, "“Main chance”: is needed"),
        ({"design": ""}, "needs the name of a design"),
        ({"design": "mine"}, "“How the answers were randomized”: must be"),
        ({"header_row": "x"}, "“Row of names”: must be"),
        ({"decimal": "x"}, "“Decimal mark”: must be"),
        ({"reference": "town"}, "COLUMN=GROUP"),
        ({"design": "", "p": ""}, "Choose the one that was used from the list."),
        ({"categorical": "age"}, "Add it to “Predictors”"),
        ({"terms": "age\nage/2"}, "“Regression”: these terms are collinear"),
        ({"by": "x"}, "set “Row of names” or “Between columns”"),
    ],
)
@pytest.mark.slow
def test_bad_field_is_named(organiser, fields, words):
    assert upload(organiser, **WARNER | fields).status == 422
    assert words in organiser.page.select_one("[role=alert]").text
    assert not re.search(r"--\w|\w_\w|[{}]", organiser.text)


def test_panel_opens_for_a_field_in_a_remedy_and_not_for_the_files_own_text(organiser):
    upload(organiser, CLEAN, **WARNER | {"by": "x"})
    assert organiser.page.select_one("details[open] #header_row")
    assert not organiser.page.select_one("details[open] #terms")
    upload(organiser, "q,{sheet} --sheet <i>\nyes,1", **WARNER | {"by": "{sheet} --shee <i>"})
    assert "Did you mean '{sheet} --sheet <i>'?" in organiser.text
    assert not organiser.page.select("details[open]")


def test_note_names_its_field_by_its_label(organiser):
    upload(organiser, CLEAN.replace(",", "\t"), "cp1252", delimiter="tab", **WARNER)
    assert "Read as Windows-1252. If accents look wrong, set “Encoding”." in organiser.text


@pytest.mark.slow
def test_only_this_page_takes_a_large_file_and_only_from_an_organiser(organiser, stranger):
    large = "q,padding\n" + f"yes,{'x' * 100_000}\n" * 90
    assert "Rows used: 90." in upload(organiser, large, **WARNER).text
    for client, path, size, limit in [
        (organiser.client, "/admin/analyse", 201 << 20, "200 MiB"),
        (organiser.client, "/admin/logout", 9 << 20, "8 MiB"),
        (stranger, "/admin/analyse", 9 << 20, "8 MiB"),
    ]:
        sent = {"CONTENT_LENGTH": str(size), "CONTENT_TYPE": "multipart/form-data; boundary=x"}
        response = client.post(path, environ_overrides=sent)
        assert response.status_code == 413 and limit in response.text
