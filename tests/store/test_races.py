"""Nodes that share nothing but the store, and all act at the same moment."""

import random
import secrets
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from dpsurvey.errors import Conflict, Refusal, Unavailable
from dpsurvey.model.accounts import COMMAND_LINE, Credentials
from dpsurvey.model.responses import Report
from dpsurvey.service.access import accounts, offices, tokens
from dpsurvey.store import Arrival, Receipt
from dpsurvey.store.sql import patience
from tests.support import places
from tests.support.api import COPIED, DRINKS, Api, definition
from tests.support.organiser import PASSWORD
from tests.support.stored import assert_consistent, query

pytestmark = pytest.mark.slow
NO = {"copied": "no"}


@pytest.fixture
def apps(app, data):
    others = [places.app_at(data) for _ in range(3)]
    yield [app, *others]
    for own in others:
        own.extensions["store"].close()


@pytest.fixture
def stores(apps):
    return [own.extensions["store"] for own in apps]


@pytest.fixture
def nodes(apps, store):
    """A script at each of four nodes."""
    scripts = [Api.in_process(own, tokens.create(store, "tests")) for own in apps]
    for script in scripts:
        script.slug = "campus"
    return scripts


def together(actions):
    def act(action):
        start.wait(30)
        try:
            return action()
        except Refusal as refusal:
            return refusal

    start = threading.Barrier(len(actions := list(actions)))
    with ThreadPoolExecutor(len(actions)) as threads:
        return list(threads.map(act, actions))


def statuses(actions):
    return Counter(reply.status_code for reply in together(actions))


def test_the_budget_is_not_overspent(nodes, data):
    nodes[0].open()
    nodes[0].respond(NO)
    assert statuses(partial(node.release, share=0.3) for node in nodes * 3) == {201: 3, 409: 9}
    assert query(data, "SELECT release FROM ledger ORDER BY 1") == [(1,), (2,), (3,)]


def test_a_repeated_release_is_made_once(nodes):
    nodes[0].open()
    nodes[0].respond(NO)
    replies = together(partial(own.release, headers={"Idempotency-Key": "a"}) for own in nodes * 2)
    assert [reply.json() for reply in replies] == nodes[0].results()["releases"] * 8


def test_an_invitation_is_spent_once_and_a_repeat_is_counted_once(nodes, data):
    nodes[0].open(access="invitation")
    codes = [
        own["code"] for own in nodes[0].post("/invitations", {"count": 20}).json()["invitations"]
    ]
    for code in codes[:10]:
        assert statuses(partial(own.respond, NO, invitation=code) for own in nodes) == {
            201: 1,
            403: 3,
        }
    for code in codes[10:]:
        same = {"invitation": code, "submission_id": secrets.token_hex(16)}
        assert statuses(partial(own.respond, NO, **same) for own in nodes) == {201: 1, 200: 3}
    count = nodes[1].read("/count")
    assert count["responses"] == count["invitations_spent"] == 20
    assert_consistent(data)


def test_a_response_is_either_counted_before_closing_or_refused(nodes, data):
    def answer_until_closed(node):
        counted = 0
        while (status := node.respond(NO).status_code) == 201:
            counted += 1
        assert status == 409
        return counted

    def close():
        for _ in range(5):
            nodes[0].respond(NO).raise_for_status()
        nodes[0].post("/close").raise_for_status()
        return nodes[0].read("/count")["responses"]

    nodes[0].open()
    at_closing, *counted = together(
        [close, *(partial(answer_until_closed, own) for own in nodes * 2)]
    )
    assert at_closing == sum(counted) + 5 == nodes[1].read("/count")["responses"]
    assert_consistent(data)
    if places.is_postgres():
        assert len(query(data, "SELECT DISTINCT xmin::text FROM submissions")) == 1


def test_a_node_that_remembers_a_deleted_survey_puts_nothing_into_its_successor(nodes, data):
    nodes[0].open()
    nodes[1].respond(NO).raise_for_status()
    nodes[0].http.delete(nodes[0].path())
    nodes[0].open(DRINKS)
    assert nodes[1].respond(NO).status_code == 422
    assert nodes[1].respond({"drinks": "Never"}).status_code == 201
    assert nodes[0].read("/count")["responses"] == 1


def test_one_address_goes_to_one_survey_and_it_opens_once(nodes):
    assert statuses(partial(own.create, definition()) for own in nodes) == {201: 1, 409: 3}
    assert statuses(partial(own.post, "/open") for own in nodes) == {200: 1, 409: 3}


def test_submissions_to_several_surveys_in_any_order_do_not_deadlock(api, stores, data):
    def submit(store, draws):
        for _ in range(25):
            arrivals = [
                Arrival(
                    key, secrets.token_hex(16), None, Report(0, tuple(draws.choices((0, 1), k=6)))
                )
                for key in draws.sample([1, 2, 3] * 2, 6)
            ]
            assert store.submit(arrivals) == [Receipt.COUNTED] * 6

    for slug in ("one", "two", "three"):
        api.open(*(COPIED | {"id": f"q{n}"} for n in range(6)), slug=slug)
    actions = [partial(submit, own, random.Random(n)) for n, own in enumerate(stores * 2)]
    assert together(actions) == [None] * 8
    assert query(data, "SELECT count(*) FROM submissions") == [(8 * 25 * 6,)]
    assert_consistent(data)


@pytest.mark.parametrize("of", ["the accounts", "a survey"])
def test_the_last_owner_stays(api, stores, of):
    api.draft()
    names = [f"owner {number}" for number in range(len(stores))]
    for name in names:
        accounts.add(stores[0], Credentials(name=name, password=PASSWORD), "owner")
        offices.set_member(stores[0], "campus", name, "owner", COMMAND_LINE)
    offices.set_shared(stores[0], "campus", False, COMMAND_LINE)

    def leave(store, name):
        if of == "a survey":
            return offices.set_member(store, "campus", name, None, COMMAND_LINE)
        return accounts.remove(store, name)

    outcomes = together(partial(leave, *pair) for pair in zip(stores, names, strict=True))
    assert sum(isinstance(own, Conflict) for own in outcomes) == 1


def test_a_setup_link_makes_one_account(stores):
    code = accounts.new_setup_code(stores[0])
    people = [Credentials(name=f"first {n}", password=PASSWORD) for n in range(len(stores))]
    pairs = zip(stores, people, strict=True)
    together(partial(accounts.create_first_account, store, code, who) for store, who in pairs)
    assert len(accounts.get_all(stores[0])) == 1


def test_a_session_and_a_form_from_one_node_work_at_another_and_act_once(apps, organiser, store):
    organiser.visit("/admin/tokens")
    form = {name: organiser.value(name)[0] for name in ("csrf_token", "once")} | {"name": "one"}
    cookie = organiser.client.get_cookie("dpsurvey", path="/admin").value
    clients = [own.test_client() for own in apps]
    for client in clients:
        client.set_cookie("dpsurvey", cookie, path="/admin")
    assert statuses(partial(own.post, "/admin/tokens", data=form) for own in clients) == {200: 4}
    assert len(tokens.get_all(store)) == 1


def test_after_one_wait_in_vain_for_a_lock_the_next_are_brief(api, stores, monkeypatch):
    api.open()
    monkeypatch.setattr(patience, "WAIT_SECONDS", 0.1)
    arrival = Arrival(1, "a", None, Report(0, (1,)))
    with stores[1].write():
        with pytest.raises(Unavailable):
            stores[0].submit([arrival])
        monkeypatch.setattr(patience, "WAIT_SECONDS", 3600)
        assert api.respond(NO).status_code == api.post("/close").status_code == 503
    assert stores[0].submit([arrival]) == [Receipt.COUNTED]
