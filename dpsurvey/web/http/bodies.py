"""A request's body is read whole or refused; it is never cut short."""

import io
from typing import IO, Any, cast

from flask import Request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.utils import cached_property
from werkzeug.wsgi import LimitedStream, get_input_stream


class _Capped(LimitedStream):
    """Reads one byte past the limit, to tell a body that ends there from one that goes on."""

    def __init__(self, stream: IO[bytes], limit: int) -> None:
        super().__init__(stream, limit + 1, is_max=True)

    def readinto(self, b: Any) -> int | None:
        size = super().readinto(b)
        if self.is_exhausted:
            raise RequestEntityTooLarge
        return size


class WholeBodyRequest(Request):
    @cached_property
    def stream(self) -> IO[bytes]:
        # Werkzeug ends a chunked body quietly at the limit, and on a server that marks the end
        # of input, it takes a connection that broke halfway for the end of the body.
        length, limit, raw = self.content_length, self.max_content_length, self.input_stream
        if length is not None:
            if limit is not None and length > limit:
                raise RequestEntityTooLarge
            return cast(IO[bytes], LimitedStream(raw, length)) if length else io.BytesIO()
        if limit is not None and "wsgi.input_terminated" in self.environ:
            return cast(IO[bytes], _Capped(raw, limit))
        return get_input_stream(self.environ)
