"""Receive a request's body in memory, one piece at a time, with a time limit on each piece."""

import asyncio
import io
import math
from collections.abc import Awaitable, Callable
from typing import Any

from werkzeug.exceptions import ClientDisconnected, RequestTimeout

from dpsurvey.model.responses import MAX_RESPONSE_BYTES

Receive = Callable[[], Awaitable[dict[str, Any]]]
PIECE_BYTES = MAX_RESPONSE_BYTES  # so that a response to all but a huge survey is one piece
PIECE_WAIT_SECONDS = 15
_MOMENT_SECONDS = 0.5


class Upload:
    """A request's body. `read` raises any failure, so the app refuses it in its usual form."""

    def __init__(self, environ: dict[str, Any], receive: Receive) -> None:
        is_chunked = "HTTP_TRANSFER_ENCODING" in environ
        self._bytes_due = math.inf if is_chunked else int(environ.get("CONTENT_LENGTH", 0))
        self.is_announced_as_large = not is_chunked and self._bytes_due > PIECE_BYTES
        self._receive, self._loop = receive, asyncio.get_running_loop()
        self._piece, self._deadline = io.BytesIO(), self._loop.time() + PIECE_WAIT_SECONDS
        self._failure: Exception | None = None

    @property
    def is_arriving(self) -> bool:
        return self._bytes_due > 0 and not self._failure

    @property
    def whole(self) -> bytes | None:
        """The body, if all of it has come and it is no larger than a piece."""
        body = self._piece.getvalue()
        return None if self._bytes_due or self._failure or len(body) > PIECE_BYTES else body

    async def fetch_piece(self) -> None:
        piece = bytearray()
        try:
            # Time spent waiting for a thread counts, but what came meanwhile is still taken.
            async with asyncio.timeout_at(max(self._deadline, self._loop.time() + _MOMENT_SECONDS)):
                while self.is_arriving and len(piece) <= PIECE_BYTES:
                    if (message := await self._receive())["type"] == "http.disconnect":
                        self._failure = ClientDisconnected()
                    else:
                        piece += (data := message["body"])
                        self._bytes_due = self._bytes_due - len(data) if message["more_body"] else 0
        except TimeoutError:
            self._failure = RequestTimeout("The request's body stopped arriving. Send it again.")
        self._piece, self._deadline = io.BytesIO(piece), self._loop.time() + PIECE_WAIT_SECONDS

    def read(self, size: int) -> bytes:
        while not (data := self._piece.read(size)) and size and self.is_arriving:
            asyncio.run_coroutine_threadsafe(self.fetch_piece(), self._loop).result()
        if self._failure:
            raise self._failure
        return data

    async def skip_rest(self) -> bool:
        """Discard what arrives in the next moment, and return whether the body has ended."""
        end = self._loop.time() + _MOMENT_SECONDS
        while self.is_arriving and self._loop.time() < end:
            self._deadline = end
            await self.fetch_piece()
        del self._receive  # it holds the connection open, and a traceback may keep `self` alive
        return self._bytes_due == 0
