"""One thread takes all the submissions that are waiting, and stores them in one transaction.

With a thread for each, switching between the threads cost more than the work itself.
"""

import asyncio
import io
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from wsgiref.types import WSGIApplication, WSGIEnvironment

from dpsurvey.server.downloads import Reply
from dpsurvey.store import Receipt, Store
from dpsurvey.web import first_try
from dpsurvey.web.http import rate_limits

MOST_TOGETHER = 64
PAUSE_SECONDS = 0.004


@dataclass(repr=False)
class _Request:
    environ: WSGIEnvironment
    body: bytes
    done: asyncio.Future[Reply | None]
    counted: Reply | None = None


class Submissions:
    def __init__(self, app: WSGIApplication, store: Store) -> None:
        self._app, self._store, self._thread = app, store, ThreadPoolExecutor(1)
        self._waiting: deque[_Request] = deque()
        self._working: asyncio.Task[None] | None = None

    async def reply_to(self, environ: WSGIEnvironment, body: bytes | None) -> Reply | None:
        """Return the reply if this request was a response that is now stored, and else None."""
        is_post = environ["REQUEST_METHOD"] == "POST"
        if not (is_post and body and first_try.PATH.search(environ["PATH_INFO"])):
            return None
        request = _Request(environ, body, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return await request.done

    async def _work(self) -> None:
        while self._waiting:
            group: list[_Request] = []
            with suppress(Exception):  # The usual way then meets the same fault, and reports it.
                await asyncio.get_running_loop().run_in_executor(self._thread, self._count, group)
            for request in group:
                if not request.done.cancelled():
                    request.done.set_result(request.counted)
            if len(group) > 1:  # In a rush, a moment's pause makes for fewer and larger groups.
                await asyncio.sleep(PAUSE_SECONDS)

    def _count(self, group: list[_Request]) -> None:
        """Move the requests that are waiting into `group`, and store the responses among them."""
        tried, arrivals = [], []
        while self._waiting and len(group) < MOST_TOGETHER:
            group.append(request := self._waiting.popleft())
            first = first_try.FirstTry(request.body)
            added = {"wsgi.input": io.BytesIO(request.body), first_try.KEY: first}
            reply = Reply(self._app, request.environ | added)
            if first.arrival:
                request.environ[rate_limits.IS_COUNTED] = True
                if reply.status < 400:
                    tried.append((request, reply))
                    arrivals.append(first.arrival)
        receipts = self._store.submit(arrivals) if arrivals else []
        for (request, reply), receipt in zip(tried, receipts, strict=True):
            request.counted = reply if receipt is Receipt.COUNTED else None
