import re
import sys
import time

import httpx

from tests.support.server import Server
from tests.support.stored import eventually


def test_a_download_is_made_as_fast_as_it_is_taken_and_ends_with_its_client(data):
    command = (sys.executable, "-m", "tests.support.echoing_server")
    with Server(data, command=command) as server, httpx.Client(trust_env=False) as client:
        with client.stream("GET", f"{server.url}/s/any/download") as response:
            assert next(pieces := response.iter_bytes()).startswith(b"GET")
            time.sleep(2)
            assert next(pieces)
        eventually(lambda: "made" in server.log)
        assert int(re.search(r"made (\d+)", server.log)[1]) < 50
        with client.stream("GET", f"{server.url}/s/any/download") as response:
            assert sum(map(len, response.iter_raw())) == 200 << 20
        assert "Error" not in server.log
