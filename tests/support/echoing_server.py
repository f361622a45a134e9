"""`dpsurvey` with one more route, which takes an upload and says whom it took the client for."""

from flask import request

from dpsurvey.cli import main
from dpsurvey.web.respondent import blueprint


@blueprint.put("/echo")
def echo(slug):
    request.max_content_length = 200 << 20
    size = sum(map(len, iter(lambda: request.stream.read(1 << 16), b"")))
    return {"client": request.remote_addr, "bytes": size}


if __name__ == "__main__":
    main()
