"""Remembering which forms have been acted on, so that a repeat of one does nothing more.

A form is known by a `secret` that only its sender can work out, and that is stored as a hash.
"""

import base64
import hmac
import time
from contextlib import suppress

from dpsurvey.errors import Conflict, Unavailable
from dpsurvey.service.access import sessions
from dpsurvey.store import SentForm, Store

# A form cannot be sent after its session has ended, so it need not be remembered for longer.
_REMEMBERED_SECONDS = (sessions.LIFETIME + sessions.GRACE).total_seconds()
PATIENCE_SECONDS = 60.0
_UNKNOWN = (
    "This form was sent before, and it is not known whether that took effect. "
    "Go back and reload the page to see"
)


def find(store: Store, secret: str) -> SentForm | None:
    with store.read() as transaction:
        return transaction.sent_forms.find(secret)


def claim(store: Store, secret: str) -> SentForm | None:
    """Return what became of this form before, waiting for that if it is still being handled.

    If it is new, return None. The caller must then act on it, and call `finish` or `release`.
    """
    while True:
        if (earlier := find(store, secret)) is None:
            with store.write() as transaction:
                if transaction.sent_forms.find(secret) is None:
                    transaction.sent_forms.set(secret, SentForm(time.time()))
                    return None
        elif earlier.is_done:
            return earlier
        elif abs(time.time() - earlier.arrived) > PATIENCE_SECONDS:
            raise Conflict(_UNKNOWN)
        time.sleep(0.05)


def finish(store: Store, secret: str, location: str | None, message: str) -> None:
    """Record that the form has acted. If that fails, its claim still keeps a repeat from acting."""
    with suppress(Unavailable), store.write() as transaction:
        transaction.sent_forms.remove_before(time.time() - _REMEMBERED_SECONDS)
        transaction.sent_forms.set(secret, SentForm(time.time(), True, location, message))


def release(store: Store, secret: str) -> None:
    """Record that the form has changed nothing, so that it can be sent again."""
    with suppress(Unavailable), store.write() as transaction:
        transaction.sent_forms.remove(secret)


def _derived(secret: str, purpose: bytes) -> str:
    digest = hmac.digest(secret.encode(), purpose, "sha256")
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def token_for(secret: str) -> str:
    """Return the API token that this form makes, so that a repeat can show the same one."""
    return f"dps_{_derived(secret, b'token')}"


def link_code_for(secret: str) -> str:
    """Return the code of the password link that this form makes."""
    return _derived(secret, b"password link")
