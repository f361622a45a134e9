import io
import json
import re

import pytest

from dpsurvey.datafiles.analyse import AnalysisRequest, analyse
from tests.support.files import workbook

CLEAN = "q,town,age\n" + "".join(
    f"{'yes' if n % 5 < 2 else 'no'},{'Åbo' if n % 3 else '<b>Lund'},{20 + n % 7}\n"
    for n in range(600)
)
WARNER = {"answer": "q", "design": "warner", "p": "3/4"}


def upload(organiser, text=CLEAN, saved_as="utf-8", **fields):
    token = organiser.visit("/admin/analyse").value("csrf_token")[0]
    content = text.encode(saved_as) if isinstance(text, str) else text
    data = {"csrf_token": token, "file": (io.BytesIO(content), "reports.csv")} | fields
    return organiser._arrive(organiser.client.post("/admin/analyse", data=data))


def test_columns_are_offered_once_a_file_is_chosen(organiser):
    page = upload(organiser, "My study\n" + CLEAN, action="columns").page
    assert [option["value"] for option in page.select("#answer option")] == ["", "q", "town", "age"]


def offered(organiser, name):
    return [option.text for option in organiser.page.select(f"#{name} option")]


def test_questions_are_offered_and_long_ones_can_be_told_apart(organiser):
    long = "Roll the die first. " * 30
    content = f"Respondent ID,Lied?,{long},\n,Response,At home,At work\n1,No,Yes,No\n"
    upload(organiser, content, action="columns")
    *_, lied, home, work = offered(organiser, "answer")
    assert (lied, home[-9:], work[-9:]) == ("Lied?", "[At home]", "[At work]") and len(home) <= 100
    upload(organiser, f"{long}A {long},{long}B {long}\n1,0\n", action="columns")
    assert len(set(offered(organiser, "answer"))) == 3


@pytest.mark.slow
def test_form_for_a_file_of_very_many_long_names_can_be_sent_back(organiser):
    content = ",".join(["q", *(f"{'Long question ' * 40}{n}" for n in range(1000))]) + "\n1\n0\n"
    page = upload(organiser, content, action="columns").page
    sent = {own["name"]: own.text for own in page.select("#upload textarea")}
    assert upload(organiser, content, **sent, **WARNER).status == 200


def test_file_without_a_header_offers_no_columns(organiser):
    assert upload(organiser, "0\n1\n0\n0\n", action="columns").status == 422
    assert "This file seems to have no row of column names" in organiser.text
    assert offered(organiser, "answer") == []


def test_choices_for_one_file_are_not_applied_to_another(organiser):
    upload(organiser, "q\n1\n2\n2\n2\n", yes="1", first_row="2", answer="q", design="direct")
    assert "From reports.csv. Read as yes: '1'. Read as no: '2'." in organiser.text
    sent = {"fingerprint": organiser.value("fingerprint")[0], "yes": "1", "first_row": "3"}
    assert upload(organiser, "q\n2\n1\n1\n", **sent, **WARNER).status == 200
    assert "different file" in organiser.text and not organiser.page.select("#result")
    assert organiser.page.select_one("#yes").text == organiser.value("first_row")[0] == ""


@pytest.mark.parametrize("first", [[["Please read me"], ["The answers follow."]], [], [[1], [0]]])
def test_every_sheet_is_offered_even_if_the_chosen_one_cannot_be_read(organiser, first):
    content = workbook(about=first, spring=[["q"], [1], [0]], autumn=[["r"], [1]])
    upload(organiser, content, action="columns")
    assert offered(organiser, "sheet") == ["about", "spring", "autumn"]
    assert offered(organiser, "answer")[1:] == ["q"]
    upload(organiser, content, sheet="autumn", sheet_read="spring", **WARNER)
    assert offered(organiser, "answer")[1:] == ["r"]
    upload(organiser, content, sheet="about", action="columns")
    assert len(offered(organiser, "sheet")) == 3


def test_rows_and_codes_are_chosen_in_the_pages_own_words(organiser):
    content = "q,area,Status\n1,NA,Spam\n1,NA,Fine\n0,EU,Fine\n9,EU,Fine\n"
    fields = {"answer": "q", "design": "direct", "by": "area", "missing": "q=9"}
    upload(organiser, content, **fields)
    assert "name it in “Is a real value”" in organiser.text and "--" not in organiser.text
    where = organiser.page.select_one("button[name=where]")["value"]
    upload(organiser, content, where=where, not_missing="NA", **fields)
    found = json.loads(organiser.page.select_one("#json").text)
    assert {own["value"]: own["responses"] for own in found["by"]} == {"EU": 1, "NA": 1}


@pytest.mark.slow
def test_page_gives_the_numbers_of_the_command(organiser):
    upload(organiser, by="town", regress=["town"], terms="age/10", **WARNER)
    request = AnalysisRequest("q", "warner", {"p": "3/4"}, "town", ("town", "age/10"))
    expected = analyse(io.BytesIO(CLEAN.encode()), request).as_json()
    assert json.loads(organiser.page.select_one("#json").text) == expected
    assert "About 30% of respondents truly answered yes" in organiser.text
    assert "cannot be told apart" in organiser.text and not organiser.page.b


def test_weights_are_offered_by_a_note_and_shown_beside_the_unweighted_figures(organiser):
    content = "q,town,weight\n" + "1,Lund,3\n0,Lund,1\n1,Åbo,1\n0,Åbo,1\n" * 200
    fields = {"answer": "q", "design": "direct", "by": "town", "regress": "town"}
    upload(organiser, content, **fields)
    assert "These results are unweighted" in organiser.text and "unweighted:" not in organiser.text
    button = organiser.page.select_one("button[name=weight]")
    upload(organiser, content, weight=["", button["value"]], **fields)
    assert organiser.page.select_one("#weight option[selected]")["value"] == "weight"
    rows = [" ".join(row.text.split()) for row in organiser.page.select("#result tbody tr")]
    for start in ("Yes (unweighted: 50%) 67%", "Lund (400) (unweighted: 50%) 75%"):
        assert any(row.startswith(start) for row in rows), rows
    assert "about as precise as 600 would be" in organiser.text
    assert "Weighted regression" in organiser.text and "Unweighted odds ratios" in organiser.text
    upload(organiser, content, answer="q", design="epsilon", epsilon="weight", weight="weight")
    assert "This estimate cannot be weighted. It holds only if" in organiser.text


def test_estimate_that_means_little_is_not_the_headline(organiser):
    upload(organiser, "q\nyes\nno\n", **WARNER)
    assert "Too few to tell" in organiser.text and "About 50%" not in organiser.text


def test_field_in_a_message_is_named_by_a_label_that_can_be_seen(organiser):
    coded = CLEAN.replace("yes", "1").replace("no", "2")
    assert upload(organiser, coded, **WARNER).status == 422
    assert "row 4, column 'q'" in organiser.text
    buttons = organiser.page.select("[role=alert] button[name=yes]")
    assert {own.text: own["value"] for own in buttons} == {"1 means yes": "1", "2 means yes": "2"}
    assert organiser.value("p") == ["3/4"]
    assert "About 30%" in upload(organiser, coded, yes="1", **WARNER).text
    assert upload(organiser, coded + "3,Åbo,20\n", **WARNER).status == 422
    assert "Type each answer into “Means yes”, “Means no” or" in organiser.text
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
        ({"weight": "town"}, "is not a number. If it means no value, name it in “Means no value”"),
        ({"weight": "q"}, "“Column of survey weights”: the answer"),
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
