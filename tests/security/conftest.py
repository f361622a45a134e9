from contextlib import closing

import pytest
from flask import Flask
from jinja2 import FileSystemBytecodeCache

from dpsurvey.service import passwords
from tests.support import site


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
