"""The lengths of a form that is sent without scripts, and of the replies to it."""

import gzip
from urllib.parse import urlencode

import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy import stats

from dpsurvey.store.sqlite import connections
from dpsurvey.web.respondent.sizes import Padding
from tests.support.api import CAUGHT, COPIED, EVERY_TYPE, HOURS, SCHOOL, USED
from tests.support.combined import COMBINING, plain
from tests.support.organiser import Visitor

MANY = SCHOOL | {"id": "many", "options": ["x" * (n + 1) for n in range(120)], "optional": True}
LONG_IDS = [USED | {"id": letter * 64, "optional": True} for letter in "abc"]
SURVEYS = [[COPIED], EVERY_TYPE, COMBINING, [MANY, HOURS | {"min": -1e9}, *LONG_IDS]]
ID = {"submission_id": "x" * 32, "send": "1"}


def form_at(stranger, level="strong"):
    return BeautifulSoup(stranger.post("/s/campus", data={"level": level}).text, "html.parser").form


def fullest(form, character="７"):
    """Tick every box and the last of each group of options, and type as much as is let in."""
    radios = {own["name"]: own["value"] for own in form.select("[type=radio]")}
    boxes = [(own["name"], own["value"]) for own in form.select("[type=checkbox]")]
    typed = [(own["name"], character * int(own["maxlength"])) for own in form.select("[type=text]")]
    return [*radios.items(), *boxes, *typed]


def post(stranger, fields, **headers):
    kind = "application/x-www-form-urlencoded"
    return stranger.post("/s/campus", data=urlencode(fields), content_type=kind, headers=headers)


@pytest.mark.parametrize("questions", SURVEYS)
@pytest.mark.slow
def test_codes_have_one_width_and_padding_is_50_times_what_answers_change(api, stranger, questions):
    api.open(*questions)
    form = form_at(stranger)
    for box in form.select("fieldset"):
        inputs = box.select("[type=radio], [type=checkbox]:not([value=none], [value=skip])")
        assert len({len(urlencode({own["name"]: own["value"]})) for own in inputs}) <= 1
    change = len("&" + urlencode(fullest(form))) + len("strongest") - len("light")
    padding = form.select_one("[name=padding]")
    assert len(urlencode({"": padding["value"] + padding["data-rest"]})) > 50 * change
    envelope = ID | {"level": "l" * 64, "invitation": "i" * 33, "padding": ""}
    envelope["edition"] = form.select_one("[name=edition]")["value"]
    assert int(form["data-length"]) >= len(urlencode(envelope)) + change


def test_every_length_of_padding_is_equally_likely():
    drawn = [Padding.draw(100) for _ in range(10_000)]
    assert len({len((own.sent + own.kept).encode()) for own in drawn}) == 1
    counts = np.bincount([len(urlencode({"": own.sent})) - 1 for own in drawn])
    assert len(counts) == 101
    assert stats.chisquare(counts).pvalue > 1e-7


@pytest.mark.slow
def test_the_size_of_the_page_does_not_show_its_padding_even_when_compressed(api, stranger):
    api.open(*EVERY_TYPE)
    pages = [stranger.post("/s/campus", data={"level": "strong"}).data for _ in range(600)]
    sent = [len(page.split(b'name="padding" value="')[1].split(b'"')[0]) for page in pages]
    assert len(set(map(len, pages))) == 1
    assert max(sent) - min(sent) > 2000
    for level in (1, 6, 9):
        # Chance alone gives 0.04, and over 0.25 less than once in a billion times.
        compressed = [len(gzip.compress(page, level)) for page in pages]
        assert abs(np.corrcoef(sent, compressed)[0, 1]) < 0.25
    telling = [page.split(b" data-rest")[0] for page in pages]
    assert np.corrcoef(sent, [len(gzip.compress(page)) for page in telling])[0, 1] > 0.9


@pytest.mark.parametrize("language", ["en", "es", "zh"])
@pytest.mark.slow
def test_a_form_that_is_shown_again_has_one_length(api, stranger, monkeypatch, language):
    levels = [{"id": "a", "epsilon": 0.01}, {"id": "b" * 64, "label": "&" * 300, "epsilon": 10}]
    wordy = COPIED | {"id": "wordy", "text": "<" * 2000}
    api.open(wordy, *EVERY_TYPE, MANY, levels=levels, language=language)
    valid = {"q.wordy": "no", "q.copied": "no", "q.used": "Notes", "q.hours": 1, "q.school": "arts"}
    fillings = [[], fullest(form_at(stranger, "a"), '"'), list(valid.items())]
    monkeypatch.setattr(connections.Connection, "begin_write", lambda db: db.run("BEGIN NONSENSE"))
    for encoding in ("identity", "gzip, br"):
        replies = [
            post(stranger, [*ID.items(), ("level", level["id"]), *fields], accept_encoding=encoding)
            for level in levels
            for fields in fillings
        ]
        assert [reply.status_code for reply in replies] == [422, 422, 503] * 2
        assert len({len(reply.data) for reply in replies}) == 1
        assert {reply.headers["Cache-Control"] for reply in replies} == {"no-store, no-transform"}
    assert b" checked" in gzip.decompress(replies[-1].data)


def test_a_form_shown_again_has_one_length_however_long_its_list_of_mistakes(api, stranger):
    stem = "How often " * 190
    rows = [CAUGHT | {"id": f"r{n}", "text": f"{stem}{n}", "grid": "g"} for n in range(25)]
    api.open(COPIED, *rows, SCHOOL, grids=[{"id": "g", "text": stem.strip()}])
    replies = [post(stranger, ID | {"level": "strong", "q.copied": own}) for own in ("yes", "no")]
    assert [reply.status_code for reply in replies] == [422, 422]
    assert len(replies[0].data) == len(replies[1].data)


@pytest.mark.parametrize("more", [[], LONG_IDS])
def test_a_code_is_never_taken_for_an_id_and_both_are_read(api, stranger, more):
    digits = SCHOOL | {"id": "0", "options": ["2", "1", "0"]}
    api.open(*plain(digits, HOURS), *more)
    first, typed = form_at(stranger).select_one("[type=radio]"), form_at(stranger).select("input")
    (hours,) = (own["name"] for own in typed if own["type"] == "text")
    by_code, by_id = {first["name"]: first["value"], hours: " 1"}, {"q.0": "0", "q.hours": "2"}
    for number, fields in enumerate((by_code, by_id)):
        envelope = ID | {"level": "strong", "submission_id": f"{number:016}"}
        assert post(stranger, envelope | fields).status_code == 303
    stored = {(r["values"]["0"], r["values"]["hours"]) for r in api.read("/reports")["reports"]}
    assert stored == {("2", 1), ("0", 2)}


def test_a_page_of_a_deleted_survey_is_not_read_by_the_next_at_its_address(api, app):
    api.open(SCHOOL)
    person = Visitor(app).visit("/s/campus")
    agree = ("I agree, show the questions", {"level": "strong"})
    person.press(*agree)
    api.http.delete(api.path()).raise_for_status()
    api.open(SCHOOL | {"options": SCHOOL["options"][::-1]})
    send = ("Send my answers", {"q.school": " 1"})
    person.press(*send)
    assert person.status == 409 and "The survey was replaced" in person.text
    assert api.read("/count")["responses"] == 0
    person.press(*agree).press(*send)
    assert [own["values"] for own in api.read("/reports")["reports"]] == [{"school": "arts"}]
