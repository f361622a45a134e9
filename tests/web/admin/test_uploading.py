import io
import json

import pytest

from dpsurvey.datafiles.analyse import Request, analyse

CLEAN = "q,town,age\n" + "".join(
    f"{'yes' if n % 5 < 2 else 'no'},{'Åbo' if n % 3 else '<b>Lund'},{20 + n % 7}\n"
    for n in range(600)
)
WARNER = {"answer": "q", "design": "warner", "p": "3/4"}


def upload(organiser, text=CLEAN, **fields):
    token = organiser.visit("/admin/analyse").value("csrf_token")[0]
    data = {"csrf_token": token, "file": (io.BytesIO(text.encode()), "reports.csv")} | fields
    return organiser._arrive(organiser.client.post("/admin/analyse", data=data))


def test_columns_are_offered_once_a_file_is_chosen(organiser):
    page = upload(organiser, "My study\n" + CLEAN, action="columns").page
    assert [option["value"] for option in page.select("#answer option")] == ["", "q", "town", "age"]


def test_page_gives_the_numbers_of_the_command(organiser):
    upload(organiser, by="town", regress=["town"], terms="age/10", **WARNER)
    request = Request("q", "warner", {"p": "3/4"}, "town", ("town", "age/10"))
    expected = analyse(io.BytesIO(CLEAN.encode()), request).as_json()
    assert json.loads(organiser.page.select_one("#json").text) == expected
    assert "About 30% truly answered yes" in organiser.text
    assert "cannot be told apart" in organiser.text and not organiser.page.b


def test_flag_in_a_message_is_on_a_label_that_can_be_seen(organiser):
    coded = CLEAN.replace("yes", "1").replace("no", "2")
    assert upload(organiser, coded, **WARNER).status == 422
    assert "row 4, column 'q'" in organiser.text and "--yes 1 --no 2" in organiser.text
    assert "--yes" in organiser.page.select_one("details[open] label[for=yes]").text
    assert organiser.value("p") == ["3/4"]
    assert "About 30%" in upload(organiser, coded, yes="1", **WARNER).text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"file": ""}, "choose a file"),
        ({"answer": ""}, "--answer"),
        ({"p": ""}, "--p: is needed"),
        ({"design": ""}, "needs the name of a design"),
        ({"design": "mine"}, "--design"),
        ({"header_row": "x"}, "--header-row"),
        ({"decimal": "x"}, "--decimal"),
        ({"reference": "town"}, "COLUMN=GROUP"),
    ],
)
def test_bad_field_is_named(organiser, fields, words):
    assert upload(organiser, **WARNER | fields).status == 422
    assert words in organiser.page.select_one("[role=alert]").text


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
