import pickle
import re
import secrets
import time

import httpx
import pytest

from dpsurvey.model import responses
from dpsurvey.model.responses import Answers, Submission
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.randomized_response import Randomizer
from dpsurvey.store.sql.tables import fingerprint
from tests.support import places
from tests.support.api import COPIED, HOURS, definition
from tests.support.site import contents
from tests.support.stored import folder_bytes, query

SECRET_NUMBER = "31.37"
BROWSER = "TelltaleBrowser/1.0"


def test_no_answer_address_browser_or_time_is_in_the_folder_the_log_or_a_cookie(server):
    api = server.api()
    api.open(COPIED, HOURS)
    before, log_before, folder_before = contents(server.data), server.log, folder_bytes(server.data)
    headers = {"User-Agent": BROWSER, "X-Forwarded-For": "203.0.113.77"}
    ids = [secrets.token_hex(16) for _ in range(6)]
    with httpx.Client(base_url=server.url, headers=headers, trust_env=False) as client:
        sent = [client.get("/s/campus")]
        for copied in ("yes", "telltale-answer"):
            answers = {"copied": copied, "hours": float(SECRET_NUMBER)}
            body = {"submission_id": ids.pop(), "level": "strong", "answers": answers}
            form = {"submission_id": ids.pop(), "level": "strong", "send": "1"}
            form |= {"q.copied": copied, "q.hours": SECRET_NUMBER}
            sent += [client.post(api.path("/responses"), json=body)]
            sent += [client.post("/s/campus", data=form)]
        sent += [client.post(api.path("/responses"), content=b'{"answers": telltale-answer')]
    assert [r.status_code for r in sent] == [200, 201, 303, 422, 422, 400]
    assert not any("set-cookie" in r.headers for r in sent)
    assert "telltale" not in sent[3].text + sent[5].text
    assert "strong" not in sent[2].headers["location"]

    assert server.log == log_before
    folder = folder_bytes(server.data)
    today, epoch = time.strftime("%Y-%m-%d"), str(time.time())[:7]
    for trace in (SECRET_NUMBER, "telltale", BROWSER, "203.0.113", "127.0.0.1", epoch):
        assert trace.encode() not in folder
    assert set(re.findall(today.encode() + rb".\d\d:\d\d:[\d.]+", folder)) <= set(
        re.findall(today.encode() + rb".\d\d:\d\d:[\d.]+", folder_before)
    )
    # All that a response adds: small whole numbers, and the hash of a random id.
    allowed = (
        r"""INSERT INTO "(reports" VALUES\(1,1,'[01],[01]',[12]\)|tallies" VALUES\(1(,[012]){4}\)"""
        r"""|submissions" VALUES\(1,X'[0-9A-F]{32}'\));"""
    )
    if places.is_postgres():  # A report also has the digest of its outcomes there.
        allowed = (
            r"""reports_1\(1,1,"[01],[01]",[12],"\\\\x\w{64}"\)|tallies_1\(1(,[012]){4}\)"""
            r"""|submissions_1\(1,"\\\\x\w{32}"\)"""
        )
    added = contents(server.data) - before
    assert len(added) >= 5
    assert [row for row in added if not re.fullmatch(allowed, row)] == []


def test_only_what_the_randomizer_returns_is_stored(api, data, monkeypatch):
    monkeypatch.setattr(Randomizer, "_report", lambda self, truth, draw: 1 - truth)
    api.open()
    api.respond({"copied": "yes"})
    assert api.read("/reports")["reports"] == [
        {"level": "strong", "values": {"copied": "no"}, "count": 1}
    ]
    assert query(data, "SELECT * FROM tallies") == [(1, 0, 1, 1, 1)]


def test_a_crash_logs_where_it_happened_and_no_answer(api, stranger, monkeypatch, capfd, caplog):
    def crash(question, answer, asked):
        raise KeyError(answer)

    monkeypatch.setattr(responses, "_true_outcomes", crash)
    api.open()
    body = {"submission_id": "x" * 16, "level": "strong", "answers": {"copied": "telltale"}}
    response = stranger.post(api.path("/responses"), json=body)
    logged = capfd.readouterr().err + caplog.text
    assert response.status_code == 500
    assert "KeyError in api.submit_response" in logged
    assert "telltale" not in logged + response.text


def test_answers_cannot_be_shown_or_saved():
    answers = Answers(Survey.parse(definition()), {"copied": "yes"})
    body = {"submission_id": "x" * 16, "level": "light", "answers": {"copied": "yes"}}
    assert not re.search("yes|light|0", repr(answers) + repr(Submission.parse(body)))
    with pytest.raises(TypeError):
        pickle.dumps(answers)


@pytest.mark.back_ends("sqlite")
def test_closing_removes_the_order_of_arrival_from_the_file(api, data):
    api.open()
    ids = [secrets.token_hex(16) for _ in range(60)]
    for submission_id in ids:
        api.respond({"copied": "no"}, submission_id=submission_id)
    hashes = list(map(fingerprint, ids))

    def in_file_order():
        return sorted(hashes, key=folder_bytes(data).find)

    assert in_file_order() == hashes
    api.post("/close")
    assert in_file_order() == sorted(hashes, reverse=True)
    assert all(folder_bytes(data).count(value) == 1 for value in hashes)
