import gc
import math
import os
import shutil
from contextlib import closing

import numpy as np
import pytest
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from werkzeug.routing import Rule

from dpsurvey.privacy import noise
from dpsurvey.service.access import accounts, passwords, tokens
from tests.support import places, site
from tests.support.api import Api
from tests.support.needs import ROOT, skip_unless
from tests.support.organiser import Organiser
from tests.support.postgres import QUICK, Postgres
from tests.support.quick_server import QuickServer
from tests.support.server import Server


def pytest_xdist_auto_num_workers():
    """Many tests wait for a browser or a server, so one more worker than cores keeps all busy."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    """Spare the garbage collector from going through all the modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_generate_tests(metafunc):
    """Run the store's and the services' tests against both back ends, unless they name theirs."""
    if "back_end" in metafunc.fixturenames:
        is_for_both = {"store", "service"} & set(metafunc.definition.path.relative_to(ROOT).parts)
        named = metafunc.definition.get_closest_marker("back_ends")
        if named or is_for_both:
            slow = {"sqlite": (), "postgres": pytest.mark.slow}
            own = [pytest.param(name, marks=slow[name]) for name in (named.args if named else slow)]
            metafunc.parametrize("back_end", own, indirect=True)


def pytest_collection_modifyitems(items):
    """Mark as slow every test that starts a browser or a server."""
    for item in items:
        uses_processes = item.path.parent.name in ("browser", "deployment", "faults", "server")
        if uses_processes or {"browser", "server", "shared_server"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def _no_rate_limit(monkeypatch):
    monkeypatch.setenv("DPSURVEY_RATE_LIMIT", "off")


@pytest.fixture(scope="session")
def _shared_postgres():
    with Postgres(*QUICK) as running:
        yield running


@pytest.fixture
def postgres(request):
    """A PostgreSQL server that other tests use too. A module that harms it has its own."""
    return request.getfixturevalue("_shared_postgres")


@pytest.fixture
def back_end(request):
    name = getattr(request, "param", "sqlite")
    with places.kept_in(request.getfixturevalue("postgres") if name == "postgres" else None):
        yield name


@pytest.fixture
def data(tmp_path, back_end):
    return tmp_path / "data"


@pytest.fixture
def app(data):
    app = places.app_at(data)
    yield app
    app.extensions["store"].close()


@pytest.fixture
def store(app):
    return app.extensions["store"]


@pytest.fixture
def stranger(app):
    return app.test_client()


@pytest.fixture
def api(app, store):
    """A script with a token, talking to the app in this process."""
    return Api.in_process(app, tokens.create(store, "tests"))


@pytest.fixture
def organiser(app, store):
    """The first account, signed in, with no JavaScript."""
    return Organiser.first(app, accounts.new_setup_code(store))


@pytest.fixture
def server(data):
    """A real `dpsurvey serve` with two workers and an empty data folder."""
    with QuickServer(data) as running:
        yield running


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """One server for all tests that need no more than surveys of their own."""
    with Server(tmp_path_factory.mktemp("shared") / "data") as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium-headless-shell", "chromium", "chromium-browser")  # the quickest first
    path = next(filter(None, map(shutil.which, names)), None)
    skip_unless(path, "there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own, phone-sized unless told otherwise."""
    contexts, errors = [], []

    def open_page(**options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 360, "height": 740}} | options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda m: "Content Security Policy" in m.text and errors.append(m.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture(autouse=True)
def _cheap_hashes(request, monkeypatch):
    if "real_hashes" not in request.fixturenames:
        cheap = "scrypt:256:8:1"
        monkeypatch.setattr(passwords, "_DECOY", passwords._DECOY.replace(passwords._METHOD, cheap))
        monkeypatch.setattr(passwords, "_METHOD", cheap)


@pytest.fixture(scope="session")
def _compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture(autouse=True)
def _compile_templates_once(monkeypatch, _compiled_templates):
    monkeypatch.setattr(Flask, "jinja_options", {"bytecode_cache": _compiled_templates})


@pytest.fixture(scope="session", autouse=True)
def _compile_routes_once():
    """Compiling the code that builds each route's address is most of the work of making an app."""
    compile_builder, builders = Rule._compile_builder, {}

    def remembered(rule, append_unknown=True):
        key = (rule.rule, repr(rule.defaults), append_unknown)
        if key not in builders:
            builders[key] = compile_builder(rule, append_unknown)
        return builders[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "_compile_builder", remembered)
        yield


@pytest.fixture
def real_hashes():
    """Asking for this keeps scrypt at its real cost."""


@pytest.fixture
def surveys(api):
    site.add_surveys(api)


@pytest.fixture
def viewer(app, organiser):
    return site.signed_in(app, "viewer", "viewer")


@pytest.fixture
def checkpoint(data, organiser):
    """Ask for it after the fixtures whose work it is to keep."""
    with closing(site.Checkpoint(data, organiser.client)) as made:
        yield made


@pytest.fixture
def seeded_noise(monkeypatch):
    """Replace Laplace noise with a quick, seeded one, for tests that depend only on its size."""
    rng = np.random.default_rng(0)

    def laplace(values, scale):
        up, down = rng.geometric(-math.expm1(-1 / scale), (2, len(values))).tolist()
        return [value + a - b for value, a, b in zip(values, up, down, strict=True)]

    monkeypatch.setattr(noise, "laplace", laplace)
