"""How often one address may send responses or try to sign in.

The counts are in each worker's memory and nowhere else: on disk they would say who took part.
"""

import ipaddress
import math
import os
import threading
from collections import OrderedDict
from time import monotonic
from typing import Literal
from wsgiref.types import WSGIEnvironment

from flask import Flask, current_app, request
from werkzeug.exceptions import TooManyRequests

MAX_ADDRESSES = 20_000
IS_COUNTED = "dpsurvey.is_counted"  # in the WSGI environment of a request that is being run again

Kind = Literal["responses", "sign-ins"]
# Requests at once, and then for each second. They are many, as a campus may share one address.
ALLOWANCES: dict[Kind, tuple[int, float]] = {"responses": (10_000, 50), "sign-ins": (60, 0.5)}


def _network(address: str) -> str:
    """Reduce an IPv6 address to its /64 network, all of which one machine can use."""
    if ":" not in address:
        return address
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or parsed.packed[:8].hex())


class Limiter:
    """A token bucket for each address, kept as the moment at which it will be full again."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._interval = 1 / per_second
        self._slack = (burst - 0.999) * self._interval  # not quite 1, to allow for rounding
        self._full_at: OrderedDict[int, float] = OrderedDict()  # longest unseen first
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._full_at)

    def take(self, address: str) -> int:
        """Count a request and return 0, or return the seconds to wait if the bucket is empty."""
        key = hash(_network(address))  # A hash has one size, whatever a proxy passes on.
        with self._lock:
            now, buckets = monotonic(), self._full_at
            full_at = max(buckets.pop(key, now), now)
            while buckets and (len(buckets) >= MAX_ADDRESSES or next(iter(buckets.values())) < now):
                buckets.popitem(last=False)
            wait = full_at - now - self._slack
            buckets[key] = full_at if wait > 0 else full_at + self._interval
        return max(0, math.ceil(wait))


def count(kind: Kind) -> None:
    """Count this request against its address, or refuse it with 429."""
    count_in(current_app, request.environ, kind)


def count_in(app: Flask, environ: WSGIEnvironment, kind: Kind) -> None:
    limiter = app.extensions["rate_limits"].get(kind)
    if limiter is None or environ.get(IS_COUNTED):
        return
    if seconds := limiter.take(environ.get("REMOTE_ADDR") or ""):
        message = f"There have been too many {kind} from this address. Try again in {seconds} s."
        raise TooManyRequests(message, retry_after=seconds)


def install(app: Flask) -> None:
    is_off = os.environ.get("DPSURVEY_RATE_LIMIT", "").strip().lower() == "off"
    app.extensions["rate_limits"] = {
        kind: Limiter(*allowance) for kind, allowance in ALLOWANCES.items() if not is_off
    }
