import os
import signal
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support.ports import free_port
from tests.support.server import COMMAND, Server
from tests.support.stored import assert_fails, eventually, run


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_workers_end_with_a_killed_parent(server):
    eventually(lambda: len(server.workers) == 2)
    workers = server.workers
    server.process.kill()
    eventually(lambda: not any(map(is_running, workers)), seconds=10)


def test_a_killed_worker_is_replaced(server):
    api = server.api()
    api.open()
    victim = server.workers[0]
    os.kill(victim, signal.SIGKILL)
    eventually(lambda: len(set(server.workers) - {victim}) == 2)
    assert server.api().create({}).status_code == 422


def test_a_second_server_on_the_port_is_refused_and_changes_nothing(server):
    link = server.setup_link
    command = [*COMMAND, "serve", "--data", server.data, "--port", str(server.port)]
    second = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (second.returncode, second.stdout) == (1, "")
    assert f"port {server.port} is already in use" in second.stderr
    assert httpx.get(link, trust_env=False).status_code == 200


def test_of_two_servers_started_together_one_is_refused(tmp_path):
    port = free_port()
    servers = [Server(tmp_path / name, port=port) for name in ("one", "two")]
    try:
        eventually(lambda: any(server.process.poll() for server in servers), seconds=60)
        assert {server.process.poll() for server in servers} == {1, None}
    finally:
        for server in servers:
            server.kill()


def test_a_port_that_another_program_would_share_is_refused(data):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other:
        assert_fails(run("serve", "--data", data, "--port", other.getsockname()[1]), "in use")
    assert not data.exists()


@pytest.mark.parametrize(
    "flags",
    [
        ("--public-url", "survey.example.org"),
        ("--public-url", "https://example.org/a b"),
        ("--public-url", "https://example.org/../x"),
        ("--public-url", "https://example.org:99999"),
        ("--public-url", "https://example.org/?x"),
        ("--proxy-address", "127.0.0.1"),
        ("--proxy-address", "nginx", "--public-url", "https://example.org"),
    ],
)
def test_a_bad_option_is_named(data, flags):
    assert_fails(run("serve", "--data", data, *flags), flags[0])
