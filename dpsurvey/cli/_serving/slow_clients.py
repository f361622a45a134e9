"""WSGI middleware that keeps slow clients from holding up anybody else.

granian reads a body in the request's own thread, and waits for it for ever. So each connection
may have a thread, only a few run the app at once, and one that waits for its client gives up
its place meanwhile, and after a time the request too.
"""

import threading
from collections.abc import Iterable
from queue import Empty, SimpleQueue
from typing import IO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import RequestTimeout, ServiceUnavailable

RUNNING_AT_ONCE = 32
PIECE_BYTES = 64 << 10
PIECE_WAIT_SECONDS = 15
# Bodies that are larger than any response take memory or disk, so few may be under way.
SMALL_BYTES = 2 * PIECE_BYTES
LARGE_AT_ONCE = 8


def _places(count: int) -> SimpleQueue[None]:
    """A semaphore that costs a tenth of threading's."""
    places: SimpleQueue[None] = SimpleQueue()
    for _ in range(count):
        places.put(None)
    return places


class _Reader(threading.Thread):
    """Waits for the client on a request's behalf, since a read cannot be interrupted."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.orders: SimpleQueue[tuple[IO[bytes], int] | None] = SimpleQueue()
        self.pieces: SimpleQueue[bytes] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while order := self.orders.get():
            stream, size = order
            try:
                self.pieces.put(stream.read(size))
            except Exception:
                self.pieces.put(b"")  # the connection broke, and the body is found to be short
            del order, stream


class SlowClients:
    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self.running, self.large = _places(RUNNING_AT_ONCE), _places(LARGE_AT_ONCE)
        self._idle: list[_Reader] = []

    def read_in_time(self, stream: IO[bytes], size: int) -> bytes:
        try:
            reader = self._idle.pop()
        except IndexError:
            reader = _Reader()
        reader.orders.put((stream, size))
        try:
            piece = reader.pieces.get(timeout=PIECE_WAIT_SECONDS)
        except Empty:
            # Answering the request closes its connection, which ends the read.
            reader.orders.put(None)
            raise RequestTimeout("body: it stopped arriving; please send it again") from None
        if len(self._idle) < RUNNING_AT_ONCE:
            self._idle.append(reader)
        else:
            reader.orders.put(None)
        return piece

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        body = environ["wsgi.input"] = _Body(self, environ["wsgi.input"])
        self.running.get()
        try:
            return self._app(environ, start_response)
        finally:
            self.running.put(None)
            if body.is_large:
                self.large.put(None)


class _Body:
    def __init__(self, clients: SlowClients, stream: IO[bytes]) -> None:
        self._clients, self._stream = clients, stream
        self._size = 0
        self._failure: Exception | None = None
        self.is_large = False

    def read(self, size: int) -> bytes:
        if self._failure:
            raise self._failure
        self._clients.running.put(None)
        try:
            if self._size >= SMALL_BYTES and not self.is_large:
                self._wait_for_room()
            piece = self._clients.read_in_time(self._stream, min(size, PIECE_BYTES))
        except (RequestTimeout, ServiceUnavailable) as failure:
            self._failure = failure
            raise
        finally:
            self._clients.running.get()
        self._size += len(piece)
        return piece

    def _wait_for_room(self) -> None:
        try:
            self._clients.large.get(timeout=PIECE_WAIT_SECONDS)
        except Empty:
            raise ServiceUnavailable("body: too many uploads are under way") from None
        self.is_large = True
