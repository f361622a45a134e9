"""How long a request waits for the database."""

from collections.abc import Iterator
from contextlib import contextmanager

from dpsurvey.errors import Unavailable

# Long enough to sit out the rewrite of a large survey, which must not make a submission fail.
WAIT_SECONDS = 10.0
_BRIEF_SECONDS = 0.5


class Patience:
    """Once a wait has been in vain, the next are brief, so that requests do not pile up."""

    def __init__(self) -> None:
        self._is_failing = False

    @contextmanager
    def waiting(self) -> Iterator[float]:
        """Yield the number of seconds that the block may wait."""
        try:
            yield _BRIEF_SECONDS if self._is_failing else WAIT_SECONDS
        except Unavailable:
            self._is_failing = True
            raise
        self._is_failing = False
