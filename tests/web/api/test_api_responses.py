from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import CAUGHT, COPIED, EVERY_TYPE, HOURS, SCHOOL, USED, assert_refused

GOOD = {"copied": "no", "used": [], "hours": 3, "school": "arts"}
REPORTS = {
    "copied": "no",
    "caught": "yes",
    "drinks": None,
    "used": {"Notes": "yes", "Phone": "no"},
    "hours": "low",
    "school": "arts",
}


def test_repeated_submission_is_counted_once_whatever_has_changed(api):
    api.open()
    same = {"submission_id": "a-random-string-of-letters"}
    assert api.respond({"copied": "yes"}, **same).status_code == 201
    stored = api.read("/reports")
    assert api.respond({"copied": "no"}, "light", **same).status_code == 200
    assert api.respond({"copied": "nonsense"}, **same).status_code == 200
    api.post("/close")
    assert api.respond({"copied": "yes"}, **same).status_code == 200
    assert api.read("/reports") == stored
    api.open(slug="another")
    assert api.respond({"copied": "yes"}, **same).status_code == 201


def test_simultaneous_repeats_are_counted_once(shared_server):
    api = shared_server.api()
    api.open(slug="repeats")
    with ThreadPoolExecutor(16) as pool:
        sent = pool.map(lambda _: api.respond({"copied": "no"}, submission_id="x" * 16), range(16))
    assert sorted(response.status_code for response in sent) == [200] * 15 + [201]
    assert api.read("/count")["responses"] == 1


@pytest.mark.parametrize(
    ("answers", "rest", "detail"),
    [
        (GOOD | {"copied": "telltale"}, {}, "answers.copied"),
        (GOOD | {"copied": None}, {}, "answers.copied: is required"),
        (GOOD | {"copied": True}, {}, "answers.copied"),
        (GOOD | {"copied": ["yes"]}, {}, "answers.copied"),
        (GOOD | {"copied": "not_asked"}, {}, "answers.copied"),
        (GOOD | {"copied": "yes"}, {}, "answers.caught: is required"),
        (GOOD | {"caught": "no"}, {}, "answers.caught: must be left out"),
        (GOOD | {"school": "Arts and Letters"}, {}, "answers.school"),
        (GOOD | {"used": "Notes"}, {}, "answers.used"),
        (GOOD | {"used": [{"telltale": 1}]}, {}, "answers.used"),
        (GOOD | {"hours": 41}, {}, "answers.hours: must be a number from 0 to 40"),
        (GOOD | {"hours": 10**400}, {}, "answers.hours"),
        (GOOD | {"hours": True}, {}, "answers.hours"),
        (GOOD | {"hours": "3"}, {}, "answers.hours"),
        (GOOD | {"other": "telltale"}, {}, "answers.other"),
        (["telltale"], {}, "answers"),
        (None, {}, "answers: is required"),
        (None, {"reports": REPORTS}, "reports"),
        (GOOD, {"level": "telltale"}, "level"),
        (GOOD, {"level": 1}, "level"),
        (GOOD, {"submission_id": "short"}, "submission_id"),
        (GOOD, {"submission_id": ["x" * 16]}, "submission_id"),
        (GOOD, {"invitation": "telltale"}, "invitation"),
        (GOOD, {"name": "telltale"}, "name"),
    ],
)
@pytest.mark.slow
def test_bad_response_is_refused_by_its_field_and_not_counted(api, answers, rest, detail):
    api.open(*EVERY_TYPE)
    response = api.respond(answers, **{"submission_id": "x" * 16} | rest)
    assert_refused(response, 422, detail)
    assert "telltale" not in response.text
    assert api.read("/reports") == {"reports": []}
    assert api.respond(GOOD, submission_id="x" * 16).status_code == 201


def test_oversized_response_is_refused_with_the_limit(api):
    api.open()
    assert_refused(api.respond({"copied": "x" * 65536}), 413, "64 KiB")


def test_device_reports_are_stored_as_they_come(api):
    api.open(*EVERY_TYPE, randomize_on="device")
    for _ in range(30):
        assert api.respond(reports=REPORTS).status_code == 201
    assert api.read("/reports")["reports"] == [{"level": "strong", "values": REPORTS, "count": 30}]


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({"answers": GOOD}, "answers: this survey randomizes on the device"),
        ({"reports": REPORTS | {"hours": 3}}, "reports.hours"),
        ({"reports": REPORTS | {"used": ["Notes"]}}, "reports.used"),
        ({"reports": REPORTS | {"used": {"Notes": None, "Phone": []}}}, "reports.used"),
        ({"reports": REPORTS | {"copied": "not_asked"}}, "reports.copied"),
    ],
)
def test_device_survey_takes_nothing_but_reports(api, body, detail):
    api.open(*EVERY_TYPE, randomize_on="device")
    assert_refused(api.respond(**body), 422, detail)


def test_plain_answers_and_nested_skip_logic_are_stored_exactly(api):
    plain = {"randomized": False}
    after_caught = {"show_if": {"question": "caught", "answers": ["yes", "no"]}}
    after_used = {
        "show_if": {"question": "used", "answers": ["Phone"]},
        "min": -5,
        "optional": True,
    }
    api.open(
        COPIED | plain, CAUGHT | plain, USED | plain | after_caught, HOURS | plain | after_used
    )
    api.respond({"copied": "no"})
    api.respond({"copied": "yes", "caught": "no", "used": ["Phone"], "hours": -1.25})
    api.respond({"copied": "yes", "caught": "yes", "used": ["Phone", "Notes"]})
    assert [list(report["values"].values()) for report in api.read("/reports")["reports"]] == [
        ["yes", "yes", {"Notes": "yes", "Phone": "yes"}, None],
        ["yes", "no", {"Notes": "no", "Phone": "yes"}, -1.25],
        ["no", "not_asked", {"Notes": "not_asked", "Phone": "not_asked"}, "not_asked"],
    ]


def test_any_script_works_in_questions_and_options(api):
    names = ["是", "نعم", "हाँ", "🙂"]
    api.open(SCHOOL | {"text": "你好？", "options": names}, title="Опрос")
    api.respond({"school": "نعم"})
    shares = api.read("/estimates")["questions"]["school"]["shares"]
    assert [(s["value"], s["estimate"]) for s in shares] == list(
        zip(names, [0, 1, 0, 0], strict=True)
    )
