"""Sending a long reply no faster than the client takes it.

granian's `response_stream` queues without limit, so a slow client would have a whole export
pile up in memory. A file it reads only as it sends, and so we give it a named pipe as a file.
"""

import asyncio
import errno
import os
import selectors
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from granian.rsgi import HTTPProtocol  # type: ignore[attr-defined]

CLIENT_WAIT_SECONDS = 120
_OPEN_WAIT_SECONDS = 10


def send(
    protocol: HTTPProtocol,
    status: int,
    headers: list[tuple[str, str]],
    chunks: Iterable[bytes],
    loop: asyncio.AbstractEventLoop,
) -> None:
    if sys.platform == "win32":  # which has no such pipes
        stream = protocol.response_stream(status, headers)

        async def send_one(chunk: bytes) -> None:
            await stream.send_bytes(chunk)

        for chunk in chunks:
            asyncio.run_coroutine_threadsafe(send_one(chunk), loop).result()
        return
    with suppress(BrokenPipeError, TimeoutError):  # the client has gone, or stopped reading
        with tempfile.TemporaryDirectory(prefix="dpsurvey-") as folder:
            os.mkfifo(path := Path(folder, "reply"), 0o600)
            protocol.response_file(status, headers, str(path))
            pipe = _open_once_read(path)
        try:
            _write(pipe, chunks)
        finally:
            os.close(pipe)


def _open_once_read(path: Path) -> int:
    deadline = time.monotonic() + _OPEN_WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            return os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno != errno.ENXIO:  # nobody has opened it for reading yet
                raise
        time.sleep(0.001)
    raise TimeoutError


def _write(pipe: int, chunks: Iterable[bytes]) -> None:
    with selectors.DefaultSelector() as room:
        room.register(pipe, selectors.EVENT_WRITE)
        for chunk in chunks:
            rest = memoryview(chunk)
            while rest:
                try:
                    rest = rest[os.write(pipe, rest) :]
                except BlockingIOError:
                    if not room.select(CLIENT_WAIT_SECONDS):
                        raise TimeoutError from None
