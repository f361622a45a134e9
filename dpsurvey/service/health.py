"""Finding out whether this process could store a response now."""

import sys
import threading
import time
from contextlib import suppress

from dpsurvey.errors import Unavailable
from dpsurvey.store import Store

_PROBE = "probe"
_VALID_SECONDS = 1.0


def probe(store: Store) -> None:
    """Make a write that changes nothing. Only a real one meets a full or a read-only disk."""
    with store.write() as transaction:
        transaction.settings.set(_PROBE, "")
        transaction.settings.remove(_PROBE)


class Health:
    """Anybody may ask, so one probe answers for all who ask within a second of its end.

    Each change goes to standard error at once. No respondent causes a probe, so its time is safe.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._valid_until, self._is_well = 0.0, True

    def is_well(self) -> bool:
        with self._lock:
            if time.monotonic() > self._valid_until:
                try:
                    probe(self._store)
                    self._become(True, "Responses can be stored again.")
                except Unavailable as refusal:
                    self._become(False, f"No response can be stored: {refusal}.")
            return self._is_well

    def _become(self, is_well: bool, news: str) -> None:
        if is_well != self._is_well:
            with suppress(OSError):
                print(news, file=sys.stderr, flush=True)
        self._valid_until, self._is_well = time.monotonic() + _VALID_SECONDS, is_well
