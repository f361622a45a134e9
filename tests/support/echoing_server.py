"""`dpsurvey` with two more routes, which show what the server does with large bodies."""

from flask import Response, request, stream_with_context

from dpsurvey.cli import main
from dpsurvey.web.respondent.views import blueprint


@blueprint.put("/echo")
def echo(slug):
    request.max_content_length = 200 << 20
    size = sum(map(len, iter(lambda: request.stream.read(1 << 16), b"")))
    return {"client": request.remote_addr, "bytes": size}


@blueprint.get("/download")
def download(slug):
    """200 MiB. It prints how many of them were made."""

    def pieces():
        made = 0
        try:
            while (made := made + 1) <= 200:
                yield request.method.encode().ljust(1 << 20)
        finally:
            print(f"made {made}", flush=True)

    return Response(stream_with_context(pieces()))


if __name__ == "__main__":
    main()
