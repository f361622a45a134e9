"""One thread serves all readers of the public results, so that they cannot starve respondents.

Those who wait for the same page share one reply. It is made after they asked, so it is never stale.
"""

import asyncio
import os
import re
import sys
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from wsgiref.types import WSGIApplication, WSGIEnvironment

from dpsurvey.server.downloads import Reply

# After each reply the thread rests, which leaves most of the processor to others. It does so even
# if nobody is answering, or else its speed would show when somebody is.
REST_SECONDS, REST_FOR_EACH_READER = 0.002, 0.002
# The internal report's address ends as the public one's does.
_PATH = re.compile(r"(?!.*/admin/s/).*/s/[^/]+/(results|results\.json|report)")
_WHAT_A_REPLY_DEPENDS_ON = (
    *("PATH_INFO", "QUERY_STRING", "HTTP_HOST", "HTTP_IF_NONE_MATCH"),
    *("HTTP_ACCEPT", "HTTP_ACCEPT_ENCODING", "HTTP_ACCEPT_LANGUAGE"),
    *("HTTP_AUTHORIZATION", "HTTP_COOKIE"),
)

_Reader = tuple[WSGIEnvironment, asyncio.Future[Reply]]


def is_reader(environ: WSGIEnvironment) -> bool:
    return environ["REQUEST_METHOD"] == "GET" and bool(_PATH.fullmatch(environ["PATH_INFO"]))


def _give_way() -> None:
    if sys.platform == "linux":  # Elsewhere this would lower the whole process's priority.
        os.nice(8)


class Readers:
    def __init__(self, app: WSGIApplication) -> None:
        self._app, self._thread = app, ThreadPoolExecutor(1, initializer=_give_way)
        self._waiting: dict[Hashable, list[_Reader]] = {}  # longest waiting first
        self._working: asyncio.Task[None] | None = None

    async def reply_to(self, environ: WSGIEnvironment) -> Reply:
        done: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        wanted = tuple(map(environ.get, _WHAT_A_REPLY_DEPENDS_ON))
        self._waiting.setdefault(wanted, []).append((environ, done))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return await done

    async def _work(self) -> None:
        while self._waiting:
            group = self._waiting.pop(wanted := next(iter(self._waiting)))
            made = asyncio.get_running_loop().run_in_executor(
                self._thread, Reply, self._app, group[0][0]
            )
            await asyncio.wait([made])
            if (error := made.exception()) or made.result().content is None:
                group, others = group[:1], group[1:]  # A stream can go to only one of them.
                if others:
                    self._waiting.setdefault(wanted, []).extend(others)
            for _, done in group:
                if not done.cancelled():
                    done.set_exception(error) if error else done.set_result(made.result())
            await asyncio.sleep(REST_SECONDS + REST_FOR_EACH_READER * len(group))
