"""Slowing down the guessing of passwords. The counts are stored, so that all workers share them."""

import math
import time

from dpsurvey.errors import Forbidden
from dpsurvey.store import Store

FREE_ATTEMPTS = 5
LONGEST_WAIT_SECONDS = 60
FORGET_AFTER_SECONDS = 15 * 60


class Throttled(Forbidden):
    def __init__(self, seconds: int) -> None:
        unit = "second" if seconds == 1 else "seconds"
        super().__init__(f"There have been too many attempts. Try again in {seconds} {unit}.")
        self.seconds = seconds


def counter_of_name(name: str) -> str:
    """Name the count of failures for a name in any letter case, whether or not it is in use."""
    return f"name {name.strip().casefold()}"


def _wait_after(failures: int) -> int:
    if failures < FREE_ATTEMPTS:
        return 0
    return min(2 << min(failures - FREE_ATTEMPTS, 10), LONGEST_WAIT_SECONDS)


def claim_attempt(store: Store, counter: str) -> None:
    """Count an attempt as a failure before it is made, so that many at once gain nothing.

    An attempt that has to wait raises `Throttled`. It is not counted, so the wait does not grow.
    """
    with store.write() as transaction:
        failures, now = transaction.sign_in_failures, time.time()
        failures.clear_before(now - FORGET_AFTER_SECONDS)
        count, latest = failures.get(counter)
        free_at = latest + _wait_after(count)
        if latest <= now < free_at:  # A clock that is put back must not lock anyone out.
            raise Throttled(math.ceil(free_at - now))
        failures.add(counter, now)
