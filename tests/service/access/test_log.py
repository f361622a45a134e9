import io
import json
import secrets

import pytest

from dpsurvey.service.access import log
from tests.support import places, site
from tests.support.api import COPIED, SCHOOL, definition
from tests.support.organiser import NAME, Visitor
from tests.support.stored import query

ME, SCRIPT = f"account {NAME}", "token 1 (tests)"
RELEASE = {"question": "copied", "mechanism": "laplace", "share": 0.1}


def entries(store):
    return [(e.actor, e.action, e.subject) for e in reversed(log.newest(store, 10_000))]


@pytest.mark.slow
def test_changes_and_exports_are_logged_and_looking_and_refusals_are_not(store, api, organiser):
    api.open()
    api.respond({"copied": "no"})
    api.read("/estimates")
    api.post("/plan", {"people": 100}).raise_for_status()
    assert api.post("/open").status_code == 409
    api.read("/reports")
    organiser.visit("/admin/s/campus").visit("/admin/s/campus/qr.png")
    organiser.visit("/admin/s/campus/publish?single").press("See the cost and margin")
    organiser.press("Publish for good").visit("/admin/s/campus/definition.json")
    organiser.visit("/admin/new").start_building("Next")
    organiser.press("Sign out")
    assert entries(store) == [
        ("command line", "create token", SCRIPT),
        (ME, "add owner", NAME),
        (SCRIPT, "create survey", "campus"),
        (SCRIPT, "open survey", "campus"),
        (SCRIPT, "get reports", "campus"),
        (ME, "publish results", "campus"),
        (ME, "download survey", "campus"),
        (ME, "new survey", "next"),
        (ME, "sign out", ""),
    ]


@pytest.mark.slow
@pytest.mark.back_ends("sqlite")
def test_every_form_that_changes_something_is_logged_once(app, surveys, organiser, viewer, data):
    client, changed = organiser.client, set()
    pages = [(path, page) for path, page in site.crawl(app, client) if path.startswith("/admin")]
    checkpoint = site.Checkpoint(data, client)
    unlogged, go_back = ["sign_in_failures", "sent_forms"], checkpoint.go_back
    before, added = site.contents(data, unlogged), []

    def note_and_go_back():
        added[:] = site.contents(data, unlogged) ^ before
        go_back()

    checkpoint.go_back = note_and_go_back
    for method, path, _, _ in site.submissions(client, checkpoint, pages):
        logged = [row for row in added if row.startswith('INSERT INTO "actions"')]
        if added:
            assert len(logged) == 1 and ME in logged[0], path
            changed.add(site.endpoint_of(app, path, method))
    checkpoint.close()
    assert changed >= {"admin.open_survey", "admin.download_invitations", "admin.set_role"}


@pytest.mark.slow
def test_every_download_is_logged(app, store, api, surveys, organiser):
    token, downloads = {"Authorization": api.http.headers["Authorization"]}, 0
    for _, method, path in site.routes(app, ["closed"]):
        if method == "GET" and path.startswith(("/admin", "/api/v1/surveys")):
            before = len(entries(store))
            response = organiser.client.get(path, headers=token, buffered=True)
            is_file = "attachment" in response.headers.get("Content-Disposition", "")
            if is_file or (response.is_json and "reports" in response.json):
                downloads += 1
                assert len(entries(store)) == before + 1, path
    assert downloads >= 2


def test_nothing_that_a_respondent_does_is_logged(app, store, api, organiser):
    api.open()
    before = entries(store)
    body = {"submission_id": secrets.token_hex(16), "level": "strong", "answers": {"copied": "no"}}
    assert api.post("/responses", body).status_code == 201  # with a token
    person = Visitor(app, cookies=True)
    person.client.set_cookie(
        "dpsurvey", organiser.client.get_cookie("dpsurvey", path="/admin").value
    )
    for path in ("/s/campus", "/admin/s/campus/preview"):
        person.visit(path).press("I agree, show the questions", {"level": "strong"})
        assert person.press("Send my answers", {"q.copied": "no"}).status == 200
    assert api.read("/count")["responses"] == 2
    assert entries(store) == before


def refuse_entries(data):
    """Make the database fail on every new entry, as it does when the disk fills at that moment."""
    if places.is_postgres():
        query(data, "REVOKE INSERT ON actions FROM dpsurvey")
    else:
        query(data, "CREATE TRIGGER full BEFORE INSERT ON actions BEGIN DELETE FROM missing; END")


def test_a_change_that_cannot_be_logged_is_not_made(api, data):
    api.draft(slug="draft")
    api.open(access="invitation", sealed=False)
    (invitation,) = api.post("/invitations", {"count": 1}).json()["invitations"]
    api.respond({"copied": "no"}, invitation=invitation["code"]).raise_for_status()
    refuse_entries(data)
    before = site.contents(data)
    replies = [
        api.create(definition(slug="other")),
        api.http.put("/api/v1/surveys/draft", json=definition(slug="draft", title="New")),
        api.http.post("/api/v1/surveys/draft/open"),
        api.http.put(api.path("/closing-date"), json={"closes_at": "2999-01-01T00:00:00Z"}),
        api.post("/invitations", {"count": 1}),
        api.release(),
        api.post("/close"),
        api.http.delete(api.path()),
    ]
    assert [reply.status_code for reply in replies] == [503] * 8
    assert site.contents(data) == before


def test_a_log_that_cannot_be_written_does_not_hide_a_download(api, data, capfd):
    api.open()
    refuse_entries(data)
    assert api.get("/reports").status_code == 200
    assert f"{SCRIPT}: get reports campus" in capfd.readouterr().err


def test_each_action_has_its_words_in_the_api(store, api):
    api.draft(COPIED, SCHOOL, access="invitation", sealed=False)
    api.http.put(api.path(), json=definition(COPIED, SCHOOL, access="invitation", sealed=False))
    api.post("/open")
    api.http.put(api.path("/closing-date"), json={"closes_at": None})
    (invitation,) = api.post("/invitations", {"count": 1}).json()["invitations"]
    api.respond({"copied": "no", "school": "arts"}, invitation=invitation["code"])
    for _ in range(2):
        api.release(headers={"Idempotency-Key": "same"}).raise_for_status()
    api.post("/releases/batch", {"releases": [RELEASE]})
    api.get("/breakdown", question="copied", by="school", format="csv")
    api.get("/codebook")
    api.get("/codebook", format="json")
    api.http.head(api.path("/reports"))
    api.post("/close")
    api.http.delete(api.path())
    words = "create survey, replace survey, open survey, set closing date, create invitations, "
    words += "create release, create batch, get breakdown, get codebook, close survey, "
    words += "delete survey"
    assert entries(store)[1:] == [(SCRIPT, action, "campus") for action in words.split(", ")]


@pytest.mark.slow
def test_each_action_has_its_words_on_the_pages(store, api, organiser):
    api.draft(access="invitation", sealed=False)
    token = {"csrf_token": site.csrf_token(organiser)}
    organiser.builder().save(title="Renamed")
    organiser.visit("/admin/s/campus/plan")
    organiser.press("Show the margins", {"people": "900"}).press("Use the proposed budget")
    for rest, values in [
        ("copy", {}),
        ("open", {}),
        ("invitations", {"count": 1}),
        ("closing-date", {}),
        ("close", {"confirm": "on"}),
    ]:
        organiser.client.post(f"/admin/s/campus/{rest}", data=token | values)
    for name in ("reports", "codebook", "estimates"):
        organiser.client.get(f"/admin/s/campus/export/{name}", buffered=True)
    organiser.client.post("/admin/s/campus/delete", data=token | {"confirm": "campus"})
    file = (io.BytesIO(json.dumps(definition(slug="sent")).encode()), "sent.json")
    organiser.client.post("/admin/upload", data=token | {"definition": file})
    words = "edit survey, plan survey, adopt budget, copy survey, open survey, "
    words += "download invitations, set closing date, close survey, export reports, export codebook"
    assert entries(store)[3:] == [
        *((ME, action, "campus") for action in words.split(", ")),
        (ME, "export analysis", "campus estimates"),
        (ME, "delete survey", "campus"),
        (ME, "upload survey", "sent"),
    ]


@pytest.mark.slow
def test_the_page_reaches_every_entry(store, organiser):
    with store.write() as transaction:
        for number in range(150):
            transaction.log.add(ME, "step", str(number))
    shown = organiser.visit("/admin/log").page.select("td:last-child bdi")
    organiser.visit(organiser.page.find("a", string="Older entries")["href"])
    shown += organiser.page.select("td:last-child bdi")
    assert [cell.text for cell in shown] == [*map(str, range(149, -1, -1)), NAME]
    assert "Older entries" not in organiser.text
