"""`dpsurvey` with more routes, which show what the server does with requests and large bodies."""

import os

from flask import Response, request, stream_with_context

from dpsurvey.cli import main
from dpsurvey.server import downloads
from dpsurvey.web.respondent.views import blueprint

if seconds := os.environ.get("TEST_CLIENT_WAIT_SECONDS"):
    downloads.CLIENT_WAIT_SECONDS = int(seconds)


@blueprint.put("/echo")
def echo(slug):
    request.max_content_length = 200 << 20
    size = sum(map(len, iter(lambda: request.stream.read(1 << 16), b"")))
    seen = {"slug": slug, "query": request.args, "cookies": request.cookies}
    return seen | {"client": request.remote_addr, "headers": dict(request.headers), "bytes": size}


@blueprint.get("/download")
def download(slug):
    """Stream `mib` MiB, or fail after `fail_after` of them, and print how many were made."""

    def pieces():
        made = 0
        try:
            while made < request.args.get("mib", 200, int):
                if made == request.args.get("fail_after", type=int):
                    raise ValueError("a true answer")
                made += 1
                yield request.method.encode().ljust(1 << 20)
        finally:
            print(f"{slug} made {made}", flush=True)

    return Response(stream_with_context(pieces()))


@blueprint.get("/sized")
def sized(slug):
    """Reply with 20 MiB in one chunk, and with their length."""
    return bytes(range(256)) * (20 << 12)


if __name__ == "__main__":
    main()
