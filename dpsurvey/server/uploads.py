"""Receiving a request's body, in memory and in limited time."""

import asyncio
import io
import time
from contextlib import suppress

from granian.rsgi import HTTPProtocol, Scope  # type: ignore[attr-defined]
from werkzeug.exceptions import RequestTimeout

from dpsurvey.model.responses import MAX_RESPONSE_BYTES

# A respondent's body is one piece. Each piece of a larger one has this long to arrive.
PIECE_BYTES = MAX_RESPONSE_BYTES
PIECE_WAIT_SECONDS = 15
_MOMENT_SECONDS = 0.5


class _TooSlow:
    """In place of the body, so that the app gives the refusal in its usual form."""

    def read(self, size: int) -> bytes:
        raise RequestTimeout("body: it stopped arriving; please send it again")


class Upload:
    """A body that the app reads as it comes, from a thread."""

    def __init__(self, protocol: HTTPProtocol) -> None:
        self._chunks, self._loop = aiter(protocol), asyncio.get_running_loop()
        self._deadline = time.monotonic() + PIECE_WAIT_SECONDS
        self._has_timed_out = False
        self.piece, self.has_ended = io.BytesIO(), False

    async def fetch(self) -> None:
        piece = bytearray()
        try:
            # One that waited for a thread has had its time, bar a moment to hand over what came.
            async with asyncio.timeout(max(self._deadline - time.monotonic(), _MOMENT_SECONDS)):
                while len(piece) <= PIECE_BYTES:
                    piece += await anext(self._chunks)
        except StopAsyncIteration:
            self.has_ended = True
        self.piece, self._deadline = io.BytesIO(piece), time.monotonic() + PIECE_WAIT_SECONDS

    def read(self, size: int) -> bytes:
        while not self._has_timed_out:
            if (data := self.piece.read(size)) or self.has_ended or not size:
                return data
            try:
                asyncio.run_coroutine_threadsafe(self.fetch(), self._loop).result()
            except TimeoutError:
                self._has_timed_out = True
        return _TooSlow().read(size)

    def skip_rest(self) -> bool:
        """Whether the end came soon. A client that is cut off while sending may miss the reply."""
        if not (self.has_ended or self._has_timed_out):
            asyncio.run_coroutine_threadsafe(self._skip(), self._loop).result()
        if not self.has_ended:
            # The connection stays open for as long as its body is held, and a timeout's
            # traceback can keep this object alive until the next garbage collection.
            self._has_timed_out = True
            del self._chunks
        return self.has_ended

    async def _skip(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_MOMENT_SECONDS):
                while not self.has_ended:
                    await self.fetch()


async def receive(scope: Scope, protocol: HTTPProtocol) -> io.BytesIO | Upload | _TooSlow:
    headers = scope.headers
    try:
        if "transfer-encoding" in headers:
            await (upload := Upload(protocol)).fetch()
            return upload.piece if upload.has_ended else upload
        length = int(headers.get("content-length") or 0)
        if length > PIECE_BYTES:
            return Upload(protocol)  # not read yet: the app may refuse it for its size
        if not length:
            return io.BytesIO()
        async with asyncio.timeout(PIECE_WAIT_SECONDS):
            return io.BytesIO(await protocol())
    except TimeoutError:
        return _TooSlow()
