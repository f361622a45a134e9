"""The log of what organisers did. Nothing that a respondent does is ever put in it."""

import sys
from contextlib import suppress

from dpsurvey.errors import Unavailable
from dpsurvey.model.accounts import Actor, LogEntry, Token
from dpsurvey.store import Store, Transaction


def _words(actor: Actor, action: str, by_token: str) -> tuple[str, str]:
    return str(actor), by_token if by_token and isinstance(actor, Token) else action


def add(
    transaction: Transaction, actor: Actor, action: str, subject: str = "", by_token: str = ""
) -> None:
    """Log a change in the transaction that makes it, so that neither happens without the other.

    `by_token` is the action's name when it is done through the API, if that is another.
    """
    if actor:
        transaction.log.add(*_words(actor, action, by_token), subject)


def add_download(store: Store, actor: Actor, action: str, subject: str, by_token: str = "") -> None:
    """Log a download. It goes ahead even if that fails: a full disk is a reason to take one."""
    try:
        if actor:
            with store.write() as transaction:
                add(transaction, actor, action, subject, by_token)
    except Unavailable:
        entry = ": ".join(_words(actor, action, by_token))
        with suppress(OSError):
            print(f"Missing from the log: {entry} {subject}", file=sys.stderr)


def newest(store: Store, count: int, before: int | None = None) -> list[LogEntry]:
    """List entries, newest first. With `before`, start below the entry that has that key."""
    with store.read() as transaction:
        return transaction.log.newest(count, before)
