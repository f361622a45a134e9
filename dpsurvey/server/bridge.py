"""Run the WSGI app on granian's ASGI interface, so that slow clients cannot hold up respondents.

A request gets a thread only once its body is complete, and large uploads and downloads have a
few threads of their own. a2wsgi would keep a download on the thread that took its request, where
stalled ones shut respondents out, and its extra trips between threads make submissions slower.
"""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from functools import partial
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from dpsurvey.server import memory
from dpsurvey.server.downloads import Reply, Send
from dpsurvey.server.readers import Readers, is_reader
from dpsurvey.server.submissions import Submissions
from dpsurvey.server.uploads import Receive, Upload
from dpsurvey.store import Store

THREADS = 32
TRANSFER_THREADS = 8


def _environ(scope: dict[str, Any]) -> WSGIEnvironment:
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": scope["path"].encode().decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": "HTTP/1.1" if scope["http_version"] == "1.1" else "HTTP/1.0",
        "REMOTE_ADDR": scope["client"][0],
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input_terminated": True,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for name, value in scope["headers"]:
        if b"_" in name:  # X_Forwarded_For would pass for the header that a proxy has set
            continue
        key, text = name.decode().upper().replace("-", "_"), value.decode("latin-1")
        if key not in ("CONTENT_TYPE", "CONTENT_LENGTH") and (key := f"HTTP_{key}") in environ:
            text = environ[key] + ("; " if name == b"cookie" else ", ") + text
        environ[key] = text
    return environ


async def _wait_for_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class Bridge:
    """An ASGI app that runs a WSGI app."""

    def __init__(self, app: WSGIApplication, store: Store) -> None:
        self._app, self._readers, self._submissions = app, Readers(app), Submissions(app, store)
        self._threads = ThreadPoolExecutor(THREADS)
        self._uploading = ThreadPoolExecutor(TRANSFER_THREADS)
        self._downloading = ThreadPoolExecutor(TRANSFER_THREADS)

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        try:
            await self._serve(_environ(scope), receive, send)
        except Exception as error:  # granian would log the message, which could quote an answer
            print(f"{type(error).__name__} while sending a reply", file=sys.stderr)

    def _reply_to(self, environ: WSGIEnvironment) -> Reply:
        with memory.tidying_after_long_work():
            return Reply(self._app, environ)

    async def _serve(self, environ: WSGIEnvironment, receive: Receive, send: Send) -> None:
        run = asyncio.get_running_loop().run_in_executor
        context = Context()  # Flask keeps the request in it, and a download changes thread
        upload = environ["wsgi.input"] = Upload(environ, receive)
        if not upload.is_announced_as_large:  # the app may refuse a large one before it comes
            await upload.fetch_piece()
        threads = self._uploading if upload.is_arriving else self._threads
        reply: Reply | None
        if is_reader(environ):
            reply = await self._readers.reply_to(environ)
        else:
            reply = await self._submissions.reply_to(environ, upload.whole)
        if reply is None:
            reply = await run(threads, context.run, partial(self._reply_to, environ))
        # HTTP/1.0 cannot tell a cut-off stream from a whole one. Behind a proxy, Via reveals it.
        is_http_1_0 = "1.0 " in f"{environ['SERVER_PROTOCOL']} {environ.get('HTTP_VIA')}"
        if is_http_1_0 and reply.content is None and reply.length is None:
            await run(self._downloading, context.run, reply.gather)
        headers = [(name.encode(), value.encode("latin-1")) for name, value in reply.headers]
        if not await upload.skip_rest():  # a client that is cut off mid-body may miss the reply
            headers.append((b"Connection", b"close"))
        await send({"type": "http.response.start", "status": reply.status, "headers": headers})
        if reply.content is not None:
            return await send({"type": "http.response.body", "body": reply.content})
        client_left = asyncio.create_task(_wait_for_disconnect(receive))
        try:
            await run(self._downloading, context.run, reply.stream, send, client_left)
        finally:
            client_left.cancel()
