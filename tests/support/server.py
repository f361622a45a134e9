"""A real server in processes of its own, on loopback."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cached_property
from http.client import HTTPResponse
from pathlib import Path

import httpx

from tests.support import places
from tests.support.api import Api
from tests.support.ports import free_port

COMMAND = (sys.executable, "-m", "dpsurvey")
ECHOING = (sys.executable, "-m", "tests.support.echoing_server")


def ask_in_http_1_0(connection, path):
    """Send a GET in HTTP/1.0, which httpx cannot do, and return the reply with its body unread."""
    connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
    (reply := HTTPResponse(connection)).begin()
    return reply


class Server:
    """`dpsurvey serve` with two workers. Entering waits until it answers, and leaving kills it."""

    start_process = subprocess.Popen

    def __init__(self, data, *flags, command=COMMAND, ipv6=False, port=None, **process_options):
        self.data, self.command, self.port = data, command, port or free_port()
        self.url = f"http://{'[::1]' if ipv6 else '127.0.0.1'}:{self.port}"
        flags += ("--host", "::1") if ipv6 else ()
        self._log = data.parent / f"server-{self.port}.log"
        arguments = [
            "serve",
            *places.flags(data),
            "--port",
            str(self.port),
            "--workers",
            "2",
            *flags,
        ]
        with self._log.open("wb") as log:
            self.process = self.start_process(
                [*command, *arguments],
                stdout=log,
                stderr=log,
                start_new_session=True,
                **{"env": os.environ | {"DPSURVEY_RATE_LIMIT": "off"}} | process_options,
            )

    def __enter__(self):
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                # The request is plain HTTP, and loading certificates would take longer than it.
                httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).raise_for_status()
                return self
            time.sleep(0.05)
        self.kill()
        raise AssertionError(f"the server did not start:\n{self.log}")

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        """Kill the server and its workers at once."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def workers(self):
        """Return the workers' process ids. It works only on Linux."""
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(child) for task in tasks for child in task.read_text().split()]

    @property
    def log(self):
        return self._log.read_text()

    @property
    def setup_link(self):
        return re.search(r"http\S+/setup/\S+", self.log)[0]

    @cached_property
    def token(self):
        command = [*self.command, "token", "create", "tests", *places.flags(self.data)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def api(self):
        return Api(self.url, self.token)


def impatient_server(data, *flags, **options):
    """Return an echoing server that drops a stalled download after seconds instead of minutes."""
    env = os.environ | {"TEST_CLIENT_WAIT_SECONDS": "3"}
    return Server(data, *flags, command=ECHOING, env=env, **options)
