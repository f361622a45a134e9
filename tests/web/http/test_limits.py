"""Each limit takes a value that is just at it, and refuses the next by stating the limit."""

import io
import json

import pytest

from tests.support import site
from tests.support.api import COPIED, DRINKS, SCHOOL, assert_refused, definition

IDS = [f"{n:040}" for n in range(300)]


def options(question, count):
    return definition(question | {"options": list(map(str, range(count)))})


def level(**values):
    return definition(levels=[{"id": "a", "epsilon": 1} | values])


def padded(body, size):
    return json.dumps(body).encode().ljust(size)


@pytest.mark.parametrize(
    ("survey", "limit", "past"),
    [
        (lambda n: definition(*[COPIED | {"id": f"q{i}"} for i in range(n)]), 100, 101),
        (lambda n: options(DRINKS, n), 30, 31),
        (lambda n: options(DRINKS | {"type": "multi_choice"}, n), 30, 31),
        (lambda n: options(SCHOOL, n), 300, 301),
        (lambda n: definition(levels=[{"id": f"l{i}", "epsilon": 1} for i in range(n)]), 50, 51),
        (lambda x: level(epsilon=x), 0.01, 0.00999),
        (lambda x: level(epsilon=x), 10, 10.00001),
        (lambda x: level(budget=x), 0.01, 0.00999),
        (lambda x: level(budget=x), 100, 100.00001),
    ],
)
@pytest.mark.slow
def test_limits_of_a_survey(api, survey, limit, past):
    assert_refused(api.create(survey(past)), 422, f" {limit}")
    assert api.create(survey(limit)).status_code == 201
    api.slug = "campus"
    assert_refused(api.http.put(api.path(), json=survey(past)), 422, f" {limit}")
    assert api.post("/open").status_code == 200


def test_a_list_far_past_its_limit_is_refused_by_the_limit(api):
    assert_refused(api.create(definition(*[COPIED] * 15_000)), 422, "questions: the limit is 100")
    assert_refused(api.create(definition(*[{}] * 200_000)), 422, "questions: the limit is 100")
    assert_refused(api.create(definition(levels=[{}] * 200_000)), 422, "levels: the limit is 50")
    too_many = SCHOOL | {"options": [0] * 200_000}
    assert_refused(api.create(definition(too_many)), 422, "options: the limit is 300")


def test_a_survey_may_have_one_mebibyte(api):
    def create(size):
        return api.http.post("/api/v1/surveys", content=padded(definition(), size))

    assert_refused(create(2**20 + 1), 413, "1 MiB")
    assert create(2**20).status_code == 201


def test_a_response_to_a_small_survey_may_have_64_kibibytes(api):
    api.open()
    body = {"submission_id": "x" * 16, "level": "strong", "answers": {"copied": "no"}}
    form = f"submission_id={'y' * 16}&level=strong&send=1&q.copied=no&pad="
    as_form = {"Content-Type": "application/x-www-form-urlencoded"}
    for size, statuses in ((2**16 + 1, (413, 413)), (2**16, (201, 303))):
        as_json = api.public.post(api.path("/responses"), content=padded(body, size))
        as_page = api.public.post("/s/campus", content=form.ljust(size, "x"), headers=as_form)
        assert (as_json.status_code, as_page.status_code) == statuses
        assert size == 2**16 or ("64 KiB" in as_json.text and "64 KiB" in as_page.text)
    assert api.read("/count")["responses"] == 2


def test_a_large_survey_takes_no_large_file_and_no_flood_of_fields(api):
    api.open(*[SCHOOL | {"id": f"q{n}", "type": "multi_choice", "options": IDS} for n in range(9)])
    fields = {"level": "strong", "more": "x" * 600_000}
    assert api.public.post("/s/campus", data=fields).status_code == 200
    assert api.public.post("/s/campus", files={"more": bytes(600_000)}).status_code == 413
    flood = api.public.post("/s/campus", data={"level": "strong", "a": [""] * 100_000})
    assert (flood.status_code, "could not be read" in flood.text) == (422, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_may_start_with_a_byte_order_mark(api, encoding):
    def post(path, body):
        return api.http.post(path, content=json.dumps(body, ensure_ascii=False).encode(encoding))

    assert post("/api/v1/surveys", definition(title="Año 调查")).json()["title"] == "Año 调查"
    api.slug = "campus"
    assert post(api.path("/plan"), {"people": 500}).status_code == 200
    api.post("/open")
    body = {"submission_id": "x" * 16, "level": "strong", "answers": {"copied": "no"}}
    assert post(api.path("/responses"), body).status_code == 201
    assert_refused(api.http.post(api.path("/responses"), content=b'{"a": "\xf1"}'), 400, "JSON")


@pytest.mark.slow
def test_a_survey_may_have_100_000_invitations_in_all(api):
    api.open(access="invitation")
    assert_refused(api.post("/invitations", {"count": 100_001}), 422, "100000")
    assert api.post("/invitations", {"count": 100_000}).status_code == 201
    assert_refused(api.post("/invitations", {"count": 1}), 422, "100000")


def test_a_submission_id_has_16_to_64_characters(api):
    api.open()
    sent = [api.respond({"copied": "no"}, submission_id="x" * n) for n in (15, 16, 64, 65)]
    assert [response.status_code for response in sent] == [422, 201, 201, 422]


def test_an_upload_that_is_deeply_nested_or_huge_is_refused(organiser):
    token = site.csrf_token(organiser)
    for raw, status, words in ((b"[" * 500_000, 422, "not valid JSON"), (b" " * 2**23, 413, "MiB")):
        form = {"csrf_token": token, "definition": (io.BytesIO(raw), "survey.json")}
        response = organiser.client.post("/admin/upload", data=form)
        assert (response.status_code, words in response.text) == (status, True)
