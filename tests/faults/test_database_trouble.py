import fcntl
import os
import resource
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from bs4 import BeautifulSoup

from tests.support.api import COPIED, HOURS, assert_refused
from tests.support.needs import skip_unless
from tests.support.ports import free_port
from tests.support.server import COMMAND
from tests.support.stored import assert_consistent, eventually, query

ANSWERS = {"copied": "yes", "hours": 31.37}
FORM = {"submission_id": "f" * 16, "level": "light", "send": "1"}
FORM |= {"q.copied": "yes", "q.hours": "31.37"}


@contextmanager
def full_disk(server, size=None):
    """Limit the size of the workers' files, so that a write fails part of the way through."""
    size = size or (server.data / "dpsurvey.db-wal").stat().st_size + 1000
    for worker in server.workers:
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    yield
    for worker in server.workers:
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@contextmanager
def locked_database(server):
    with closing(sqlite3.connect(server.data / "dpsurvey.db")) as db:
        db.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def locked_folder(server):
    descriptor = os.open(server.data, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    yield
    os.close(descriptor)


@pytest.mark.parametrize("trouble", [full_disk, locked_database, locked_folder])
def test_trouble_gives_503_keeps_the_answers_and_passes_by_itself(server, trouble):
    api = server.api()
    api.open(COPIED, HOURS)
    api.respond(ANSWERS, submission_id="a" * 16)
    log_before = server.log
    with trouble(server), ThreadPoolExecutor(20) as pool:
        started = time.monotonic()
        refused = [pool.submit(api.respond, ANSWERS) for _ in range(16)]
        refused.append(pool.submit(api.release))
        page = api.public.post("/s/campus", data=FORM)
        for response in (future.result() for future in refused):
            assert_refused(response, 503, "database")
            assert response.headers["Retry-After"]
        assert time.monotonic() - started < 30  # together, not one wait after another
        assert api.public.get("/s/campus").status_code == 200
        assert api.read("/count")["responses"] == 1
        assert len(server.log.removeprefix(log_before).splitlines()) <= 1  # the organiser's release
        eventually(lambda: api.public.get("/healthz").status_code == 503)
        assert "No response can be stored: the database cannot be used" in server.log
    form = BeautifulSoup(page.text, "html.parser")
    assert (page.status_code, page.headers["Cache-Control"]) == (503, "no-store, no-transform")
    assert form.select_one("[name='q.copied'][checked]").parent.text == "Yes"
    assert form.select_one("[name='q.hours']")["value"] == "31.37"

    eventually(lambda: api.public.get("/healthz").status_code == 200)
    assert api.public.post("/s/campus", data=FORM).status_code == 303
    assert api.read("/count")["responses"] == 2
    assert api.results()["releases"] == []
    assert_consistent(server.data)

    server.process.terminate()
    server.process.wait()
    assert "since the last report: the database cannot be used" in server.log
    assert "31.37" not in server.log


def test_closing_on_a_nearly_full_disk_works_and_the_rewrite_follows(server):
    api = server.api()
    api.open()
    with full_disk(server, (server.data / "dpsurvey.db-wal").stat().st_size + 20_000):
        assert api.post("/close").status_code == 200
        assert query(server.data, "SELECT 1 FROM settings WHERE name = 'rewrite_owed'")
    eventually(lambda: not query(server.data, "SELECT 1 FROM settings WHERE name = 'rewrite_owed'"))


def test_nothing_is_acknowledged_into_a_deleted_file(api, data):
    api.open()
    (data / "dpsurvey.db").unlink()
    assert_refused(api.respond({"copied": "no"}), 503, "moved or replaced")
    assert not (data / "dpsurvey.db").exists()


@pytest.mark.parametrize("read_only", ["folder", "file", "both"])
def test_serve_refuses_a_read_only_folder(api, store, data, read_only):
    api.open()
    store.close()
    # Root could write to the folder whatever its mode.
    limited = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    skip_unless(not limited or shutil.which("setpriv"), "root cannot give up its rights here")
    (data / "dpsurvey.db").chmod(0o600 if read_only == "folder" else 0o400)
    data.chmod(0o700 if read_only == "file" else 0o500)
    command = [*limited, *COMMAND, "serve", "--data", data, "--port", str(free_port())]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stdout, len(ended.stderr.splitlines())) == (1, "", 1)
    assert "cannot be written to" in ended.stderr
