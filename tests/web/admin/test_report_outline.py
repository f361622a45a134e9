"""Choosing a report's key findings, and commenting on them."""

import pytest

from dpsurvey.service.access import log
from dpsurvey.web import create_app
from tests.support import site
from tests.support.api import COPIED, DRINKS, SCHOOL, Api, assert_refused, store_reports
from tests.support.organiser import Visitor
from tests.support.stored import run

TAB, MARK = "/admin/s/campus/outline", "The organiser’s own words, outside the privacy promise"
OUTLINE = {
    "opening": "Thanks to all.",
    "findings": [
        {"question": "drinks", "comment": "Bars shut early."},
        {"question": "copied", "comment": "Exams will change."},
    ],
}
TYPED = {"opening": "Thanks to all.", "question-0": "drinks", "comment-0": "Bars shut early."}
TYPED |= {"question-3": "copied", "comment-3": "Exams will change."}


@pytest.fixture
def campus(api, store):
    api.open(COPIED, DRINKS, SCHOOL)
    store_reports(store, "campus", {(1, 0, 0, 0): 300, (1, 1, 1, 1): 500})
    return api


def put(api, outline):
    return api.http.put(api.path("/outline"), json=outline)


def findings(visitor):
    return [own.text for own in visitor.page.select(".findings h3")]


def test_the_form_saves_findings_in_order_and_a_repeat_is_logged_once(campus, organiser, store):
    organiser.visit(TAB).press("Save", TYPED)
    assert organiser.resend().status == 200
    assert campus.read("/outline") == OUTLINE
    assert [own.action for own in log.newest(store, 9)].count("edit report") == 1
    organiser.press("Move up and save: finding 2")
    organiser.resend()
    assert campus.read("/outline")["findings"] == OUTLINE["findings"][::-1]
    assert findings(organiser.visit("/admin/s/campus/report")) == [COPIED["text"], DRINKS["text"]]
    assert organiser.text.count(MARK) == 3


def test_commentary_is_public_only_once_its_question_is_published(campus, app):
    def public():
        paths = ("", "/results", "/report", "/results.json", "/thanks")
        text = "".join(campus.public.get(f"/s/campus{path}").text for path in paths)
        return [words for words in ("Thanks to all", "Bars shut", "Exams will") if words in text]

    put(campus, OUTLINE).raise_for_status()
    assert public() == []
    campus.release("school").raise_for_status()
    assert public() == ["Thanks to all"]
    assert "chosen by the organiser" not in Visitor(app).visit("/s/campus/report").text
    campus.release("copied", by="school").raise_for_status()
    assert public() == ["Thanks to all", "Exams will"]
    campus.release("drinks", "exponential").raise_for_status()
    reader = Visitor(app).visit("/s/campus/report")
    assert findings(reader) == [DRINKS["text"], COPIED["text"]]
    assert "chosen by the organiser" in reader.text and reader.text.count(MARK) == 3


def test_a_stale_tab_loses_neither_text(campus, organiser):
    organiser.visit(TAB)
    put(campus, OUTLINE).raise_for_status()
    assert organiser.press("Save", {"opening": "Mine."}).status == 409
    assert campus.read("/outline") == OUTLINE
    assert organiser.value("opening") == ["Mine."] and "Bars shut early." in organiser.text
    assert organiser.press("Save").status == 200
    assert campus.read("/outline") == {"opening": "Mine.", "findings": []}


def test_a_refusal_does_not_make_a_stale_tab_current(campus, organiser):
    organiser.visit(TAB)
    put(campus, OUTLINE).raise_for_status()
    assert organiser.press("Save", {"comment-0": "Mine."}).status == 422
    assert organiser.press("Save", {"question-0": "school"}).status == 409


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"question-3": ""}, "Finding 2: choose its question"),
        ({"question-3": "drinks"}, "Finding 2, question: is already an earlier finding"),
        ({"question-3": "gone"}, "Finding 2, question: is not a question that has results"),
        ({"comment-0": "x" * 1001}, "Finding 1, comment: must have at most 1000 characters"),
    ],
)
@pytest.mark.slow
def test_a_refused_form_keeps_what_was_typed(campus, organiser, change, words):
    assert organiser.visit(TAB).press("Save", TYPED | change).status == 422
    assert words in organiser.text
    assert organiser.value("comment-1") == ["Exams will change."]
    assert campus.read("/outline") == {"opening": "", "findings": []}


def test_a_line_break_counts_as_one_character_as_in_the_browser(campus, organiser):
    assert organiser.visit(TAB).press("Save", {"opening": "x\r\n" * 1499 + "xx"}).status == 200


def test_the_api_refuses_a_draft_and_more_than_the_limits(api):
    api.draft(COPIED, DRINKS)
    assert_refused(put(api, OUTLINE), 409, "draft")
    api.post("/open")
    api.post("/close")
    assert put(api, OUTLINE).json() == OUTLINE
    assert_refused(put(api, {"opening": "x" * 3001}), 422, "opening")
    assert_refused(put(api, {"findings": [{"question": "copied"}] * 6}), 422, "the limit is 5")


@pytest.mark.parametrize("repeats", [1, 40])
def test_commentary_stays_text(campus, organiser, repeats):
    text = "</textarea><evil>{{7*7}}" * repeats
    put(campus, {"opening": text, "findings": [{"question": "copied", "comment": text}]})
    campus.release().raise_for_status()
    for path in (TAB, "/admin/s/campus/report", "/s/campus/report"):
        assert organiser.visit(path).text.count(text) == 2
        assert not organiser.page.select("evil")


def test_a_copy_has_no_commentary(campus, organiser):
    put(campus, OUTLINE).raise_for_status()
    organiser.client.post("/admin/s/campus/copy", data={"csrf_token": site.csrf_token(organiser)})
    campus.slug = "campus-2"
    assert campus.read("/outline") == {"opening": "", "findings": []}


@pytest.mark.slow
def test_a_restore_brings_commentary_back_unless_it_was_withdrawn(campus, data, store, tmp_path):
    put(campus, OUTLINE).raise_for_status()
    assert run("backup", tmp_path / "copy.db", "--data", data).exit_code == 0
    put(campus, {}).raise_for_status()
    store.close()
    for folder, opening in ((data, ""), (tmp_path / "new", "Thanks to all.")):
        assert run("restore", tmp_path / "copy.db", "--data", folder).exit_code == 0
        token = run("token", "create", "reader", "--data", folder).stdout.strip()
        reader = Api.in_process(create_app({"DATA": folder}), token)
        reader.slug = "campus"
        assert reader.read("/outline")["opening"] == opening
