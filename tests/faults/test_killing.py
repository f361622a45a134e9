import random
import time

from tests.support.api import COPIED, Api
from tests.support.marked_crowd import MARK, Crowd
from tests.support.quick_server import QuickServer

KILLS = 20


def test_kill_9_under_load_loses_nothing_and_counts_nothing_twice(data):
    with QuickServer(data) as server:
        server.api().open(COPIED, MARK)
    crowd, delays = Crowd(Api(server.url, server.token)), random.Random(9)
    for _ in range(KILLS):
        # Nothing but the next server opens the file, so it is the one that recovers the log.
        with crowd.at_work(), QuickServer(data, port=server.port):
            crowd.wait_for(20)
            time.sleep(delays.uniform(0, 0.1))
    assert crowd.statuses.keys() == {201, None}
    with QuickServer(data, port=server.port):
        assert crowd.statuses[None] >= KILLS
        crowd.assert_each_counts_once(data)
