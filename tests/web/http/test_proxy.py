import pytest
from flask import request

from dpsurvey.web import create_app

FORWARDED = {
    "X-Forwarded-For": "198.51.100.1, 203.0.113.9",
    "X-Forwarded-Proto": "https",
    "X-Forwarded-Host": "other.example",
    "X-Forwarded-Prefix": "/other",
    "Forwarded": "for=203.0.113.9;proto=https;host=other.example",
}


def seen(data, peer="127.0.0.1", path="/seen", headers=FORWARDED, **config):
    app = create_app({"DATA": data} | config)
    app.add_url_rule("/seen", "seen", lambda: [request.remote_addr, request.url])
    return app.test_client().get(path, headers=headers, environ_base={"REMOTE_ADDR": peer}).json


def test_forwarded_headers_count_for_nothing_unless_a_proxy_is_declared(data):
    assert seen(data) == ["127.0.0.1", "http://localhost/seen"]


@pytest.mark.parametrize(
    ("proxies", "peer", "client"),
    [
        (None, "127.0.0.1", "203.0.113.9"),
        (None, "::ffff:127.0.0.1", "203.0.113.9"),
        (None, "192.0.2.4", "192.0.2.4"),
        ("10.0.0.5, 192.0.2.0/24", "192.0.2.4", "203.0.113.9"),
        ("10.0.0.5", "127.0.0.1", "127.0.0.1"),
    ],
)
def test_only_the_declared_proxy_may_name_the_client(data, proxies, peer, client):
    config = {"PUBLIC_URL": "https://Example.org:443/", "PROXY_ADDRESS": proxies}
    assert seen(data, peer, **config) == [client, "https://example.org/seen"]


@pytest.mark.parametrize("path", ["/se/seen", "/seen"])
def test_a_proxy_may_pass_the_sub_path_on_or_take_it_off(data, monkeypatch, path):
    monkeypatch.setenv("DPSURVEY_PUBLIC_URL", "https://example.org:8443/se/")
    found = seen(data, path=path, headers={"X-Forwarded-For": "unknown"})
    assert found == ["127.0.0.1", "https://example.org:8443/se/seen"]
