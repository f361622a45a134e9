"""A real server in processes of its own, on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import httpx

from tests.support.api import Api

COMMAND = (sys.executable, "-m", "dpsurvey")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    start_process = subprocess.Popen

    def __init__(self, data, *flags, command=COMMAND, port=None, **process_options):
        self.data, self.command, self.port = data, command, port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = data.parent / f"server-{self.port}.log"
        arguments = ["serve", "--data", data, "--port", str(self.port), "--workers", "2", *flags]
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
                # Plain HTTP: loading the certificates would take longer than the request.
                httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).raise_for_status()
                return self
            time.sleep(0.05)
        self.kill()
        raise AssertionError(f"the server did not start:\n{self.log}")

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        """The server and its workers, at once."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def workers(self):
        """Their process ids. Linux only."""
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
        command = [*self.command, "token", "create", "tests", "--data", self.data]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def api(self):
        return Api(self.url, self.token)
