"""Making sure that the port is ours alone.

granian listens with SO_REUSEPORT, so a second server would start without a word and take half
of the requests.
"""

import errno
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from dpsurvey.errors import Conflict, InvalidInput, Problem

# The workers of a server that has just been killed need a moment to notice.
_WAIT_SECONDS = 1.0


@contextmanager
def claim(host: str, port: int) -> Iterator[str]:
    """Gives the numeric address of `host`."""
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
                    # A name that the kernel frees when we end. It covers the time in which
                    # two servers are starting and neither listens yet.
                    name = held.enter_context(socket.socket(socket.AF_UNIX))
                    name.bind(f"\0dpsurvey {address[0]} {port}")
                with socket.socket(family) as probe:
                    if sys.platform != "win32":  # there it would let us share the port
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
