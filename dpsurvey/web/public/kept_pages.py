"""Keeping the public results once they are written, so that readers cannot starve respondents.

Each process keeps its own pages. Every request checks its page's version against the store, so
there is nothing to tell other processes when a survey changes.
"""

import gzip
import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from io import BytesIO

from flask import Response, request

MOST_BYTES = 32 << 20
_MOST_UNPACKED_BYTES = 2 << 20
_BOOKKEEPING_BYTES = 1 << 10


@dataclass(frozen=True)
class Page:
    """A reply that is ready to send. A large one is kept only in its compressed form."""

    version: bytes
    headers: dict[str, str]
    parts: int  # how many parts the report has that this is one of
    tag: str
    length: int
    packed: bytes
    unpacked: bytes | None

    @classmethod
    def of(cls, version: bytes, response: Response, parts: int = 1) -> "Page":
        body = response.get_data()
        headers = {name: own for name, own in response.headers if name != "Content-Length"}
        tag, packed = hashlib.sha256(body).hexdigest()[:32], gzip.compress(body, 6, mtime=0)
        unpacked = body if len(body) <= _MOST_UNPACKED_BYTES else None
        return cls(version, headers, parts, tag, len(body), packed, unpacked)

    @property
    def size(self) -> int:
        return len(self.packed) + len(self.unpacked or b"") + _BOOKKEEPING_BYTES

    def pieces(self) -> Iterator[bytes]:
        if self.unpacked is not None:
            yield self.unpacked
            return
        with gzip.open(BytesIO(self.packed)) as file:
            while piece := file.read(1 << 18):
                yield piece

    def response(self) -> Response:
        """Reply to the current request, compressed if its client allows."""
        headers = {"ETag": f'W/"{self.tag}"', "Vary": "Accept-Encoding, Accept-Language"}
        if request.if_none_match.contains_weak(self.tag):
            return Response(status=304, headers=headers)
        headers |= self.headers
        if request.accept_encodings["gzip"]:
            return Response(self.packed, headers=headers | {"Content-Encoding": "gzip"})
        return Response(self.pieces(), headers=headers | {"Content-Length": str(self.length)})


class KeptPages:
    """The pages that were read last, up to `most_bytes`. The newest stays whatever its size."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._most_bytes, self.size = most_bytes, 0
        self._pages: OrderedDict[Hashable, Page] = OrderedDict()  # longest unread first
        self._changing, self._writing = threading.Lock(), threading.Lock()

    def _find(self, name: Hashable, version: bytes) -> Page | None:
        with self._changing:
            if (page := self._pages.get(name)) is None or page.version != version:
                return None
            self._pages.move_to_end(name)
            return page

    def _keep(self, name: Hashable, page: Page) -> Page:
        with self._changing:
            if earlier := self._pages.pop(name, None):
                self.size -= earlier.size
            while self._pages and self.size + page.size > self._most_bytes:
                self.size -= self._pages.popitem(last=False)[1].size
            self._pages[name] = page
            self.size += page.size
        return page

    def get(self, name: Hashable, version: Callable[[], bytes], write: Callable[[], Page]) -> Page:
        """Return the page at its present version, and write it only if nobody else has.

        One page is written at a time, which bounds the memory that readers take.
        """
        if page := self._find(name, version()):
            return page
        with self._writing:
            return self._find(name, version()) or self._keep(name, write())
