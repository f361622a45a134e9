"""Two real nodes behind real nginx, on a PostgreSQL server that these tests may stop."""

import os
import signal
import time
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from tests.support import places
from tests.support.api import COPIED, HOURS, Api, assert_refused
from tests.support.browsing import press
from tests.support.marked_crowd import MARK, Crowd
from tests.support.nginx import Nginx
from tests.support.organiser import NAME, PASSWORD
from tests.support.ports import free_port
from tests.support.postgres import Postgres
from tests.support.quick_server import QuickServer
from tests.support.stored import eventually, query

FORM = {"submission_id": "f" * 16, "level": "light", "send": "1"}
FORM |= {"q.copied": "yes", "q.hours": "31.37"}


@pytest.fixture
def site(tmp_path):
    with ExitStack() as stack:
        stack.enter_context(places.kept_in(postgres := stack.enter_context(Postgres())))
        data, ports = tmp_path / "data", (free_port(), free_port())
        nginx = stack.enter_context(Nginx(tmp_path / "nginx", ports[0], second_port=ports[1]))

        def start(port):
            return QuickServer(data, "--public-url", nginx.url, port=port)

        # Both start at once, on an empty database.
        nodes = [stack.enter_context(own) for own in list(map(start, ports))]
        yield SimpleNamespace(
            postgres=postgres,
            data=data,
            nginx=nginx,
            nodes=nodes,
            api=Api(nginx.url, nodes[0].token, verify=nginx.trust),
            start_again=lambda node: stack.enter_context(start(node.port)),
        )
        assert nginx.logs == "" and not data.exists()
        assert "deadlock" not in (postgres.folder / "log").read_text()
        assert not any("Traceback" in own.log or "secret" in own.log for own in nodes)


def health(site):
    return [
        httpx.get(f"{own.url}/healthz", trust_env=False, timeout=60).status_code
        for own in site.nodes
    ]


def test_killing_each_node_under_load_loses_and_doubles_nothing(site):
    site.api.open(COPIED, MARK)
    with (crowd := Crowd(site.api)).at_work():
        for node in site.nodes:
            crowd.wait_for(100)
            node.kill()
            crowd.wait_for(100)
            site.start_again(node)
    # nginx has sent on what the dead node had taken, unless it had not yet read all of the body.
    assert crowd.statuses.keys() <= {200, 201, 502} and crowd.statuses[502] <= 16
    crowd.assert_each_counts_once(site.data)


def test_stopping_postgres_under_load_loses_and_doubles_nothing(site):
    site.api.open(COPIED, MARK)
    with (crowd := Crowd(site.api)).at_work():
        for mode in ("immediate", "fast"):
            crowd.wait_for(100)
            refused = crowd.statuses[503]
            site.postgres.stop(mode)
            eventually(lambda: crowd.statuses[503] > refused + 10)  # noqa: B023
            site.postgres.start()
        crowd.wait_for(100)
    assert crowd.statuses.keys() == {201, 503}
    eventually(lambda: health(site) == [200, 200])
    crowd.assert_each_counts_once(site.data)


def test_while_postgres_is_away_respondents_keep_their_answers(site, new_page):
    site.api.open(COPIED, HOURS)
    page = new_page(ignore_https_errors=True)
    page.goto(f"{site.nginx.url}/s/campus")
    page.get_by_role("radio", name="Moderate").check()
    press(page, "I agree, show the questions")
    page.get_by_label("Yes", exact=True).check()
    page.get_by_label("Hours of study").fill("12")
    time.sleep(3)  # Every worker looks for open surveys each 2 seconds.
    site.postgres.stop()

    assert health(site) == [503, 503]
    assert_refused(site.api.respond({"copied": "no", "hours": 1}), 503, "database")
    for _ in site.nodes:
        refused = site.api.public.post("/s/campus", data=FORM)
        form = BeautifulSoup(refused.text, "html.parser")
        assert refused.status_code == 503
        assert form.select_one("[name='q.copied'][checked]").parent.text == "Yes"
        assert form.select_one("[name='q.hours']")["value"] == "31.37"
    press(page, "Send my answers")
    expect(page.locator("[data-outcome=retry]:visible")).to_have_count(1)
    expect(page.get_by_label("Hours of study")).to_have_value("12")

    site.postgres.start()
    eventually(lambda: health(site) == [200, 200])
    press(page, "Send my answers")
    expect(page.get_by_text("Your response has been counted")).to_be_visible()
    assert site.api.public.post("/s/campus", data=FORM).status_code == 303
    assert site.api.read("/count")["responses"] == 2
    assert all("No response can be stored" in own.log for own in site.nodes)
    assert not any("31.37" in own.log for own in site.nodes)


def test_a_node_that_freezes_with_a_lock_holds_up_the_other_only_briefly(site):
    site.api.open(COPIED, MARK)
    frozen, other = site.nodes
    holding = """SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE locktype = 'advisory' AND objid = 1 AND granted AND state = 'idle in transaction'"""

    def is_frozen_with_the_lock():
        os.killpg(frozen.process.pid, signal.SIGCONT)
        time.sleep(0.02)
        os.killpg(frozen.process.pid, signal.SIGSTOP)
        time.sleep(0.05)
        return query(site.data, holding)

    with (crowd := Crowd(Api(frozen.url, frozen.token))).at_work():
        try:
            eventually(lambda: crowd.releases)
            eventually(is_frozen_with_the_lock)
            direct = Api(other.url, frozen.token).public
            assert direct.post("/s/campus", data=FORM | {"q.hours": "999999"}).status_code == 303
        finally:
            os.killpg(frozen.process.pid, signal.SIGCONT)
        crowd.wait_for(20)
    assert crowd.statuses.keys() <= {201, 503}
    assert query(site.data, "SELECT count(*) FROM submissions") == [(crowd.statuses[201] + 1,)]


def test_an_organiser_needs_no_sticky_session(site):
    with httpx.Client(verify=site.nginx.trust, trust_env=False, follow_redirects=True) as client:
        # Each start replaces the link, so that of the node that started last is the one that works.
        (link,) = (own.setup_link for own in site.nodes if client.get(own.setup_link).is_success)
        token = BeautifulSoup(client.get(link).text, "html.parser").select_one("[name=csrf_token]")
        form = {"csrf_token": token["value"], "name": NAME, "password": PASSWORD}
        assert "New survey" in client.post(link, data=form, headers={"Referer": link}).text
        site.api.open()
        for node in site.nodes:
            node.kill()
            assert "Campus life" in client.get(f"{site.nginx.url}/admin").text
            site.start_again(node)
