"""Hashing and checking passwords, with limits so that sign-ins cannot use up memory or threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug.security import check_password_hash, generate_password_hash

from dpsurvey.errors import InvalidInput, Problem, Unavailable
from dpsurvey.model.accounts import Account
from dpsurvey.service.access import throttle
from dpsurvey.store import Store, Transaction

MAX_WAITING = 8
_METHOD = "scrypt:32768:8:1"
# No password has this hash, and finding that out takes as long as with a real one.
_DECOY = f"{_METHOD}${'0' * 16}${'0' * 128}"
_NOT_PRESENT = Problem("current", "is not your present password")

# Each run of scrypt takes 32 MiB, so a process does one at a time.
_hashing = threading.Lock()
_queue = threading.BoundedSemaphore(MAX_WAITING)


def hashed(password: str) -> str:
    with _hashing:
        return generate_password_hash(password, _METHOD)


def matches(password_hash: str | None, password: str) -> bool:
    """Check a password. It takes as long with no hash, so that timing reveals no account."""
    with _hashing:
        return check_password_hash(password_hash or _DECOY, password)


def confirm(store: Store, account: Account, password: str) -> str:
    """Check the password of somebody who is signed in, and return its hash."""
    counter = f"account {account.key}"
    throttle.claim_attempt(store, counter)
    with store.read() as transaction:
        password_hash = transaction.accounts.password_hash(account)
    if not (matches(password_hash, password) and password_hash):
        raise InvalidInput(_NOT_PRESENT)
    with store.write() as transaction:
        transaction.sign_in_failures.clear(counter)
    return password_hash


def check_unchanged(transaction: Transaction, account: Account, password_hash: str) -> None:
    """Refuse to go on if the password was reset while `confirm` was checking it."""
    if transaction.accounts.password_hash(account) != password_hash:
        raise InvalidInput(_NOT_PRESENT)


@contextmanager
def place_in_queue() -> Iterator[None]:
    """Admit a stranger's attempt, unless so many wait that they could take every thread."""
    if not _queue.acquire(blocking=False):
        raise Unavailable("Many people are signing in just now. Try again in a few seconds.")
    try:
        yield
    finally:
        _queue.release()
