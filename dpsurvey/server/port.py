"""Refuse a port that is in use. granian would share it, and take half of the other's requests."""

import errno
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from dpsurvey.errors import Conflict, InvalidInput, Problem

_WAIT_SECONDS = 1.0  # the workers of a server that has just been killed need a moment to end


@contextmanager
def claim(host: str, port: int) -> Iterator[str]:
    """Reserve the port for this server, and yield the numeric address of `host`."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise InvalidInput.at("host", f"{host} is not an address or a known name") from None
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        with ExitStack() as held:
            try:
                if sys.platform == "linux":
                    # This name is a lock, for when two servers start and neither listens yet.
                    name = held.enter_context(socket.socket(socket.AF_UNIX))
                    name.bind(f"\0dpsurvey {address[0]} {port}")
                with socket.socket(family) as probe:
                    if sys.platform != "win32":  # on Windows this option would share the port
                        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                    probe.bind(address)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise Conflict(f"cannot use port {port} of {host}: {error.strerror}") from None
                if time.monotonic() > deadline:
                    remedy = "Stop the other server, or give {port}."
                    in_use = Problem((), f"port {port} is already in use", remedy=remedy)
                    raise Conflict(in_use) from None
            else:
                yield str(address[0])
                return
        time.sleep(0.1)
