import asyncio
import gc
import json
import socket
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from werkzeug.exceptions import RequestTimeout

from dpsurvey.model.responses import MAX_RESPONSE_BYTES
from dpsurvey.server.bridge import THREADS, TRANSFER_THREADS
from dpsurvey.server.uploads import PIECE_WAIT_SECONDS, Upload
from dpsurvey.server.workers import STOP_WAIT_SECONDS
from tests.support.api import COPIED, DRINKS, assert_refused

FORM = "application/x-www-form-urlencoded"


def begin_post(server, path, length, start=b"{", kind="application/json"):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"POST {path} HTTP/1.1\r\nHost: test\r\nContent-Type: {kind}\r\n"
    connection.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode() + start)
    return connection


def submission(size):
    body = {"submission_id": f"{size:016}", "level": "strong", "answers": {"copied": "no"}}
    return json.dumps(body).encode().ljust(size)


def test_stalled_bodies_hold_up_nobody_and_are_dropped_in_time(shared_server):
    api = shared_server.api()
    api.open(slug="stalled")
    with ExitStack() as stack:
        started = time.monotonic()
        stalled = [
            stack.enter_context(begin_post(shared_server, api.path("/responses"), 100))
            for _ in range(8 * THREADS)
        ]
        stalled += [
            stack.enter_context(begin_post(shared_server, "/admin/login", 1 << 20, b"a", FORM))
            for _ in range(4 * TRANSFER_THREADS)
        ]
        for _ in range(20):
            fresh = {"Connection": "close"}  # so that both workers are asked
            assert api.public.get("/s/stalled", headers=fresh).status_code == 200
            assert api.respond({"copied": "no"}).status_code == 201
        assert time.monotonic() - started < PIECE_WAIT_SECONDS
        for connection in stalled:
            assert connection.makefile("rb").read().startswith(b"HTTP/1.1 408")


def test_sigterm_lets_a_request_finish_and_does_not_wait_for_a_stalled_one(server):
    api, body = server.api(), submission(200)
    api.open()
    path = api.path("/responses")
    with begin_post(server, path, 100), begin_post(server, path, 200, body[:50]) as slow:
        time.sleep(0.5)
        server.process.terminate()
        time.sleep(0.5)
        slow.sendall(body[50:])
        assert slow.recv(12) == b"HTTP/1.1 201"
        assert server.process.wait(STOP_WAIT_SECONDS + 5) == 0


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_is_taken_up_to_the_limit_and_refused_past_it(shared_server, chunked):
    api = shared_server.api()
    api.open(slug=f"limit-{chunked:d}")

    def post(path, body, **options):
        return api.public.post(path, content=iter([body]) if chunked else body, **options)

    assert post(api.path("/responses"), submission(MAX_RESPONSE_BYTES)).status_code == 201
    assert_refused(post(api.path("/responses"), submission(MAX_RESPONSE_BYTES + 1)), 413, "64 KiB")
    assert_refused(post(api.path("/responses"), submission(3 << 20)), 413, "64 KiB")
    form = b"submission_id=ffffffffffffffff&level=strong&send=1&q.copied=no&x=".ljust(70_000, b"x")
    assert post(f"/s/{api.slug}", form, headers={"Content-Type": FORM}).status_code == 413
    assert api.read("/count")["responses"] == 1


def test_a_body_that_is_announced_as_too_large_is_refused_before_it_comes(shared_server):
    with begin_post(shared_server, "/api/v1/surveys/any/responses", 1 << 30) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_form_that_breaks_off_is_not_counted_as_far_as_it_got(shared_server):
    api = shared_server.api()
    api.open(COPIED, DRINKS, slug="broken-off")
    start = b"submission_id=ffffffffffffffff&level=strong&send=1&q.copied=no"
    with begin_post(shared_server, "/s/broken-off", len(start) + 15, start, FORM):
        time.sleep(0.3)
    time.sleep(0.5)
    assert api.read("/count")["responses"] == 0


def test_a_chunked_form_that_breaks_off_is_not_counted(shared_server):
    api = shared_server.api()
    api.open(COPIED, DRINKS, slug="broken-chunks")
    start = b"submission_id=ffffffffffffffff&level=strong&send=1&q.copied=no"
    head = f"POST /s/broken-chunks HTTP/1.1\r\nHost: test\r\nContent-Type: {FORM}\r\n"
    request = f"{head}Transfer-Encoding: chunked\r\n\r\n{len(start):x}\r\n".encode() + start
    with socket.create_connection(("127.0.0.1", shared_server.port), timeout=60) as connection:
        connection.sendall(request + b"\r\n")
        time.sleep(0.3)
    time.sleep(0.5)
    assert api.read("/count")["responses"] == 0
    with socket.create_connection(("127.0.0.1", shared_server.port), timeout=60) as connection:
        connection.sendall(request + b"\r\n0\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 303"  # the same form counts once it is complete


def test_a_stalled_upload_lets_go_of_its_body_so_that_the_connection_can_close():
    async def give_up():
        async def receive():
            await asyncio.Event().wait()

        held, upload = weakref.ref(receive), Upload({"CONTENT_LENGTH": "1000000"}, receive)
        del receive
        assert not await upload.skip_rest()
        return upload, held

    with ThreadPoolExecutor(1) as pool:  # Playwright may have a loop running in this thread
        upload, held = pool.submit(asyncio.run, give_up()).result()
    gc.collect()
    assert held() is None
    with pytest.raises(RequestTimeout):
        upload.read(1)
