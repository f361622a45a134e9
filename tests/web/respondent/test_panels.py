"""Completion codes that depend on a plain answer, and the parameters that a panel adds."""

import logging

import pytest

from tests.support.api import COPIED, HOURS, NEARLY_PLAIN, assert_refused, definition
from tests.support.combined import when
from tests.support.experiments import ARM, CHECK, CODES
from tests.support.organiser import Visitor

AGREE, SEND = "I agree, show the questions", "Send my answers"
MEMBER = "5f3a9c1e7b2d4a6c8e0f1a2b"
THEIRS = f"PROLIFIC_PID={MEMBER}&STUDY_ID={MEMBER}&SESSION_ID={MEMBER}"


def answers(visitor, *labels):
    boxes = (own.input for own in visitor.page.select("label") if own.text.strip() in labels)
    return {box["name"]: box["value"] for box in boxes}


def test_the_code_follows_the_answer_and_the_page_has_one_length(app, api):
    api.open(CHECK, COPIED, completion=CODES, levels=NEARLY_PLAIN)
    lengths = set()
    for colour, code, other in (("Blue", "PAID", "INATTENTIVE"), ("Red", "INATTENTIVE-1", "PAID")):
        visitor = Visitor(app).visit("/s/campus")
        assert "Your completion code reveals a plain answer." in visitor.text
        assert "PAID" not in visitor.response.text + visitor.press(AGREE).response.text
        visitor.press(SEND, answers(visitor, colour, "No"))
        assert f"Your completion code: {code}" in visitor.text
        assert other not in visitor.response.text
        lengths.add((len(visitor.response.data), len(visitor.response.request.url)))
    assert len(lengths) == 1
    assert "INATTENTIVE" not in api.public.get("/s/campus/results.json").text


@pytest.mark.parametrize("field", ["answers", "reports"])
def test_sending_again_with_another_answer_gets_the_first_code_and_counts_once(api, field):
    mode = "server" if field == "answers" else "device"
    api.open(CHECK, COPIED, completion=CODES, randomize_on=mode)
    for colour, status in (("Red", 201), ("Blue", 200)):
        reply = api.respond(submission_id="a" * 16, **{field: {"check": colour, "copied": "no"}})
        assert reply.status_code == status
        assert "INATTENTIVE-1" in api.public.get(reply.json()["next"]).text
    assert api.read("/count")["responses"] == 1


def test_a_device_gets_the_code_for_a_plain_combined_answer_beside_unstored_ones(api):
    failed = {"id": "failed", "type": "any_of", "text": "F", "of": [when("check", "Red")]}
    either = {"id": "either", "type": "any_of", "text": "E", "of": [when("copied")]}
    codes = {"code": "PAID", "by_answer": [when("failed") | {"code": "OUT"}]}
    questions = [CHECK, failed | {"randomized": False}, COPIED | {"stored": False}, either]
    api.open(*questions, completion=codes, randomize_on="device")
    reply = api.respond(reports={"check": "Red", "failed": "yes", "either": "no"})
    assert ">OUT<" in api.public.get(reply.raise_for_status().json()["next"]).text


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (when("copied") | {"code": "X"}, "only on a plain answer"),
        (when("secret") | {"code": "X"}, "only on a plain answer"),
        (when("missing") | {"code": "X"}, "not one of this survey's questions"),
        (when("check", "Green") | {"code": "X"}, "names an answer"),
        (when("hours") | {"code": "X"}, "cannot depend on a number"),
        (when("check", "Red"), "needs a code or a link"),
        (when("check", "Red") | {"url": "javascript:alert(1)"}, "web address"),
    ],
)
def test_a_code_that_could_show_a_protected_answer_or_makes_no_sense_is_refused(api, other, reason):
    secret = COPIED | {"id": "secret", "stored": False, "randomized": False}
    questions = [CHECK, secret, COPIED | {"show_if": when("secret")}, HOURS | {"randomized": False}]
    assert_refused(
        api.create(definition(*questions, completion={"by_answer": [other]})), 422, reason
    )


@pytest.mark.parametrize("link", ["{}&" + THEIRS, "{}?" + THEIRS, "{upper}&" + THEIRS])
def test_a_panels_parameters_go_no_further_than_the_first_request(app, api, data, caplog, link):
    caplog.set_level(logging.DEBUG)
    spanish = {"es": {"title": "Vida"}}
    api.open(ARM, COPIED, levels=NEARLY_PLAIN, access="invitation", translations=spanish)
    own = api.post("/invitations", {"count": 1}).json()["invitations"][0]["url"]
    visitor = Visitor(app).visit(link.format(own, upper=own.replace("campus", "CAMPUS")))
    if MEMBER in visitor.response.request.url:
        assert visitor.page.select_one("meta[name=referrer]")["content"] == "no-referrer"
    sent = [visitor.response, visitor.press(AGREE).response]
    sent.append(visitor.press(SEND, answers(visitor, "No")).response)
    assert "Your response has been counted" in visitor.text
    for reply in (*sent, *(earlier for own in sent for earlier in own.history)):
        assert MEMBER not in reply.text + str(reply.headers)
    assert MEMBER not in caplog.text
    assert not [
        own for own in data.iterdir() if own.is_file() and MEMBER.encode() in own.read_bytes()
    ]


@pytest.mark.parametrize("link", ["campus?lang=en?PID=7", "campus?draw=1?PID=7", "gone?PID=7"])
def test_a_single_parameter_is_kept_out_of_the_referer_too(app, api, link):
    api.open(COPIED)
    assert '<meta name="referrer" content="no-referrer">' in api.public.get(f"/s/{link}").text


def test_the_builder_keeps_other_codes_and_says_beside_each_what_is_wrong(api, organiser):
    api.draft(CHECK, COPIED, completion=CODES)
    builder = organiser.builder().change("check", id="attention").save()
    assert api.read()["completion"]["by_answer"][0]["question"] == "attention"
    assert (
        "only on a plain answer"
        in (builder.change("attention", randomized=True).save().faults["ending", "other.0"])
    )
    builder.change("attention", randomized=False).work["other_completions"][0]["code"] = ""
    assert builder.save().faults == {("ending", "other.0.code"): "This needs a code or a link."}
    builder.save(other_completions=[{"question": "", "answers": [], "code": "X"}])
    assert "Choose the question that this depends on." in str(builder.reply["faults"])
