import json
import socket
from http.client import HTTPResponse

import httpx
import pytest

from tests.support.server import ECHOING, Server, ask_in_http_1_0


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("echoing") / "data", command=ECHOING) as running:
        yield running


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        yield client


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def read_reply(connection):
    (reply := HTTPResponse(connection)).begin()
    return reply.status, reply.read()


def test_a_path_and_a_query_may_be_in_any_script(client):
    seen = client.put("/s/año-调查/echo?q=ñ调").json()
    assert (seen["slug"], seen["query"]) == ("año-调查", {"q": "ñ调"})


def test_repeated_headers_are_joined(client):
    headers = [("Cookie", "a=1"), ("Cookie", "b=2"), ("X-List", "1"), ("X-List", "2")]
    seen = client.put("/s/any/echo", headers=headers).json()
    assert (seen["cookies"], seen["headers"]["X-List"]) == ({"a": "1", "b": "2"}, "1, 2")


def test_a_header_with_an_underscore_is_dropped(client):
    headers = {"X-Forwarded-For": "192.0.2.1", "X_Forwarded_For": "192.0.2.2"}
    seen = client.put("/s/any/echo", headers=headers).json()
    assert seen["headers"]["X-Forwarded-For"] == "192.0.2.1"


def test_an_ipv6_client_is_seen_by_its_bare_address(data):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with Server(data, command=ECHOING, ipv6=True) as server:
        assert httpx.put(f"{server.url}/s/any/echo", trust_env=False).json()["client"] == "::1"


def test_one_connection_carries_requests_with_every_kind_of_body(server):
    head = b"PUT /s/any/echo HTTP/1.1\r\nHost: test\r\n"
    with connect(server) as connection:
        for rest, size in 2 * [
            (b"\r\n", 0),
            (b"Content-Length: 3\r\n\r\nabc", 3),
            (b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n", 3),
            (b"Content-Length: 300000\r\n\r\n" + bytes(300_000), 300_000),
        ]:
            connection.sendall(head + rest)
            assert json.loads(read_reply(connection)[1])["bytes"] == size


def test_head_gives_the_headers_of_a_large_reply(client):
    assert client.head("/s/any/sized").headers["Content-Length"] == str(20 << 20)
    assert client.head("/s/head/download").status_code == 200


def test_a_large_reply_in_one_chunk_arrives_intact(client):
    assert client.get("/s/any/sized").content == bytes(range(256)) * (20 << 12)


@pytest.mark.parametrize(
    ("path", "status", "mib"),
    [
        ("download?mib=8", 200, 8),
        ("sized", 200, 20),
        ("download?mib=9", 505, 0),
        ("download?fail_after=2", 500, 0),
    ],
)
def test_http_1_0_gets_a_download_with_its_length_or_not_at_all(server, path, status, mib):
    with connect(server) as connection:
        reply = ask_in_http_1_0(connection, f"/s/any/{path}")
        assert (reply.status, int(reply.headers["Content-Length"]) >> 20) == (status, mib)
        assert len(reply.read()) >> 20 == mib
