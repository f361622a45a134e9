"""Read a request's body whole or refuse it, so that part of a form never passes for all of it."""

import io
import json
from typing import IO, Any, cast

from flask import Request
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge
from werkzeug.utils import cached_property
from werkzeug.wsgi import LimitedStream, get_input_stream


class _Capped(LimitedStream):
    """A stream that reads one byte past the limit, to refuse a body that goes on beyond it."""

    def __init__(self, stream: IO[bytes], limit: int) -> None:
        super().__init__(stream, limit + 1, is_max=True)

    def readinto(self, b: Any) -> int | None:
        size = super().readinto(b)
        if self.is_exhausted:
            raise RequestEntityTooLarge
        return size


class WholeBodyRequest(Request):
    """A request whose stream raises an error if the body is too large or breaks off."""

    @cached_property
    def stream(self) -> IO[bytes]:
        # Werkzeug's own stream cuts a chunked body off at the limit with no error. On a server
        # that sets `wsgi.input_terminated`, it also takes a broken connection for the body's end.
        length, limit, raw = self.content_length, self.max_content_length, self.input_stream
        if length is not None:
            if limit is not None and length > limit:
                raise RequestEntityTooLarge
            return cast(IO[bytes], LimitedStream(raw, length)) if length else io.BytesIO()
        if limit is not None and "wsgi.input_terminated" in self.environ:
            return cast(IO[bytes], _Capped(raw, limit))
        return get_input_stream(self.environ)

    def get_data(self, *options: Any, **named: Any) -> Any:
        """Return the body as UTF-8, without the byte-order mark that some editors write."""
        raw = super().get_data(*options, **named)
        try:
            return raw.decode(json.detect_encoding(raw)).encode()
        except UnicodeDecodeError:
            raise BadRequest("body: is not Unicode text; send JSON as UTF-8") from None
