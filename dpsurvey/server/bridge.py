"""Running the WSGI app on granian's asynchronous interface, so that slow clients hold no thread.

granian's own WSGI mode reads a body in one of the app's threads, and waits for it for ever.
Here a request gets a thread only once its body is complete. Uploads and downloads that are too
large to hold have a few threads of their own, and so can hold up only each other.
"""

import asyncio
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from itertools import chain
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from granian.rsgi import HTTPProtocol, ProtocolClosed, Scope  # type: ignore[attr-defined]

from dpsurvey.server import downloads, uploads

THREADS = 32
TRANSFER_THREADS = 8
_WHOLE_REPLY_BYTES = 8 << 20
_UNPREFIXED = {"CONTENT_TYPE", "CONTENT_LENGTH"}


def _environ(scope: Scope, body: object) -> WSGIEnvironment:
    host, _, port = scope.server.rpartition(":")
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": host.strip("[]"),
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": body,
        "wsgi.input_terminated": True,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for name, value in scope.headers.items():
        if "_" in name:  # X_Forwarded_For would pass for the header that a proxy has set
            continue
        key = name.upper().replace("-", "_")
        if key in _UNPREFIXED:
            environ[key] = value
        elif (key := f"HTTP_{key}") in environ:
            environ[key] += f"{';' if name == 'cookie' else ','} {value}"
        else:
            environ[key] = value
    return environ


class _Reply:
    status: int
    headers: list[tuple[str, str]]
    chunks: Iterable[bytes]

    def start(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        self.status, self.headers = int(status[:3]), headers

    @property
    def is_small(self) -> bool:
        for name, value in self.headers:
            if name == "Content-Length":
                return int(value) <= _WHOLE_REPLY_BYTES
        return self.status in (204, 304)

    def close(self) -> None:
        if hasattr(self.chunks, "close"):
            self.chunks.close()


class Bridge:
    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self._threads = ThreadPoolExecutor(THREADS)
        self._uploading = ThreadPoolExecutor(TRANSFER_THREADS)
        self._downloading = ThreadPoolExecutor(TRANSFER_THREADS)

    async def __rsgi__(self, scope: Scope, protocol: HTTPProtocol) -> None:
        loop = asyncio.get_running_loop()
        run = loop.run_in_executor
        try:
            body = await uploads.receive(scope, protocol)
            threads = self._uploading if isinstance(body, uploads.Upload) else self._threads
            context = Context()  # Flask keeps the request in it, and a download changes thread
            if reply := await run(threads, context.run, self._answer, scope, body, protocol):
                await run(self._downloading, context.run, self._stream, reply, protocol, loop)
        except ProtocolClosed:
            pass
        except Exception as error:
            # granian would log the message, which could quote an answer. It answers with a 500.
            print(f"{type(error).__name__} while sending a reply", file=sys.stderr)

    def _answer(self, scope: Scope, body: object, protocol: HTTPProtocol) -> _Reply | None:
        """Gives the reply if it has yet to be streamed."""
        reply = _Reply()
        reply.chunks = self._app(_environ(scope, body), reply.start)
        if isinstance(body, uploads.Upload) and not body.skip_rest():
            reply.headers.append(("Connection", "close"))
        if not reply.is_small and scope.method != "HEAD":
            return reply
        try:
            content = b"".join(reply.chunks)
        finally:
            reply.close()
        protocol.response_bytes(reply.status, reply.headers, content)
        return None

    @staticmethod
    def _stream(reply: _Reply, protocol: HTTPProtocol, loop: asyncio.AbstractEventLoop) -> None:
        try:
            # Once the status has gone out, a failure can no longer be told to the client.
            first = next(rest := iter(reply.chunks), b"")
            downloads.send(protocol, reply.status, reply.headers, chain([first], rest), loop)
        finally:
            reply.close()
