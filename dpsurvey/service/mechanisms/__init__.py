"""The ways to publish. Each module turns an `Order` into a `Quote`."""

from collections.abc import Callable

from dpsurvey.service.mechanisms import most_common, shares
from dpsurvey.service.mechanisms.quote import Order, Quote

MECHANISMS: dict[str, Callable[[Order], Quote]] = {
    "laplace": shares.quote,
    "exponential": most_common.quote,
}
