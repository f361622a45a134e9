import re
import socket
import time
from contextlib import ExitStack

import httpx
import pytest

from dpsurvey.server.bridge import THREADS, TRANSFER_THREADS
from tests.support.server import ECHOING, Server, impatient_server
from tests.support.stored import eventually


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with impatient_server(tmp_path_factory.mktemp("impatient") / "data") as server:
        yield server


@pytest.fixture
def client():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


def stalled_download(server, path="/s/stalled/download"):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall(f"GET {path} HTTP/1.1\r\nHost: test\r\n\r\n".encode())
    return connection


def test_a_download_is_made_as_fast_as_it_is_taken_and_ends_with_its_client(data, client):
    with Server(data, command=ECHOING) as server:
        with client.stream("GET", f"{server.url}/s/any/download") as response:
            assert next(pieces := response.iter_bytes()).startswith(b"GET")
            time.sleep(2)
            assert next(pieces)
        eventually(lambda: "made" in server.log)
        assert int(re.search(r"made (\d+)", server.log)[1]) < 50
        with client.stream("GET", f"{server.url}/s/any/download") as response:
            assert sum(map(len, response.iter_raw())) == 200 << 20
        assert "Error" not in server.log


def test_stalled_downloads_hold_up_no_respondent(data):
    with Server(data, command=ECHOING) as server, ExitStack() as stack:
        api = server.api()
        api.open()
        for _ in range(4 * THREADS):
            stack.enter_context(stalled_download(server))
        for _ in range(20):
            fresh = {"Connection": "close"}  # so that both workers are asked
            assert api.public.get("/s/campus", headers=fresh).status_code == 200
            assert api.respond({"copied": "no"}).status_code == 201
        assert "made" not in server.log  # so no download has given up its thread


def test_a_client_that_stops_reading_frees_its_thread(impatient, client):
    with ExitStack() as stack:
        for _ in range(2 * TRANSFER_THREADS + 1):  # more than both workers can stream at once
            assert stack.enter_context(stalled_download(impatient)).recv(12) == b"HTTP/1.1 200"
        assert len(client.get(f"{impatient.url}/s/any/download?mib=2").content) == 2 << 20


def test_a_download_that_stalls_past_the_wait_is_a_transfer_error(impatient, client):
    with client.stream("GET", f"{impatient.url}/s/slow/download") as response:
        eventually(lambda: "slow made" in impatient.log)
        with pytest.raises(httpx.RemoteProtocolError, match="incomplete chunked read"):
            response.read()


@pytest.mark.parametrize("mib", [1, 30])
def test_a_download_that_fails_midway_is_a_transfer_error(impatient, client, mib):
    with pytest.raises(httpx.RemoteProtocolError):
        client.get(f"{impatient.url}/s/any/download?fail_after={mib}")
    assert "ValueError while sending a reply" in impatient.log
    assert "a true answer" not in impatient.log


def test_a_download_that_fails_before_its_first_byte_gets_500(impatient, client):
    assert client.get(f"{impatient.url}/s/any/download?fail_after=0").status_code == 500


def test_a_download_that_sigterm_cuts_off_is_a_transfer_error(data, client):
    with (
        Server(data, command=ECHOING) as server,
        client.stream("GET", f"{server.url}/s/any/download") as response,
    ):
        server.process.terminate()
        assert server.process.wait(60) == 0
        with pytest.raises(httpx.TransportError):
            response.read()
