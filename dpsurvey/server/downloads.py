"""Send the app's reply: a small one whole, and a large one as fast as the client takes it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from itertools import chain
from typing import Any
from wsgiref.types import WSGIApplication

from werkzeug.wsgi import ClosingIterator

Send = Callable[[dict[str, Any]], Awaitable[None]]
CLIENT_WAIT_SECONDS = 120
_WHOLE_REPLY_BYTES = 8 << 20
_PIECE_BYTES = 128 << 10


class Reply:
    """The app's reply to a request. `content` is its whole body, or None if it must be streamed."""

    def __init__(self, app: WSGIApplication, environ: dict[str, Any]) -> None:
        self.content: bytes | None = None
        self._chunks = ClosingIterator(app(environ, self._start_response))
        self.length = dict(self.headers).get("Content-Length")
        is_empty = self.status in (204, 304) or environ["REQUEST_METHOD"] == "HEAD"
        if is_empty or (self.length and int(self.length) <= _WHOLE_REPLY_BYTES):
            self.gather()

    def _start_response(self, status: str, headers: list[tuple[str, str]], _: Any = None) -> Any:
        self.status, self.headers = int(status[:3]), headers

    def gather(self) -> None:
        """Collect the body in `content`, or a refusal if it is too large to hold."""
        content = bytearray()
        with closing(self._chunks):
            for chunk in self._chunks:
                content += chunk
                if len(content) > _WHOLE_REPLY_BYTES:
                    self.status, self.headers = 505, [("Content-Type", "text/plain")]
                    content[:] = b"A download of this size needs HTTP/1.1 or later.\n"
                    break
        self.content = bytes(content)

    def stream(self, send: Send, client_left: asyncio.Task[None]) -> None:
        """Send the body from this thread, until it ends or the client leaves or stops reading."""

        async def send_piece(piece: bytes) -> None:
            async with asyncio.timeout(CLIENT_WAIT_SECONDS):
                await send({"type": "http.response.body", "body": piece, "more_body": bool(piece)})

        size, loop = _PIECE_BYTES, client_left.get_loop()
        pieces = (c[at : at + size] for c in self._chunks for at in range(0, len(c), size))
        with closing(self._chunks), suppress(TimeoutError):
            # The empty piece ends the reply. If it is not sent, granian breaks the connection.
            for piece in chain(pieces, [b""]):
                if client_left.done():
                    return
                asyncio.run_coroutine_threadsafe(send_piece(piece), loop).result()
