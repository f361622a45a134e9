import sys

import pytest

collect_ignore_glob = [] if sys.platform == "linux" else ["*.py"]  # they use /proc and prlimit


@pytest.fixture
def server(data):
    from tests.support.quick_server import QuickServer

    with QuickServer(data) as running:
        yield running
