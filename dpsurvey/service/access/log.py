"""The log of what organisers did. Nothing that a respondent does is ever put in it."""

import sys
from contextlib import suppress

from dpsurvey.errors import Unavailable
from dpsurvey.model.accounts import Account, Actor, LogEntry, Token
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store import Store, Transaction


def add(transaction: Transaction, actor: Actor, action: str, subject: str = "") -> None:
    """Log a change in the transaction that makes it, so that neither happens without the other.

    The entry is for those who manage accounts, so it must not name a survey.
    """
    if actor:
        transaction.log.add(str(actor), action, subject)


def _words(
    actor: Actor, action: str, stored: StoredSurvey, by_token: str, detail: str
) -> tuple[str, str, str]:
    said = by_token if by_token and isinstance(actor, Token) else action
    return str(actor), said, f"{stored.survey.slug} {detail}".rstrip()


def add_to_survey(
    transaction: Transaction,
    actor: Actor,
    action: str,
    stored: StoredSurvey,
    by_token: str = "",
    detail: str = "",
) -> None:
    """Log a change to a survey, for its owners alone.

    `by_token` is the action's name when it is done through the API, if that is another.
    """
    if actor:
        transaction.log.add(*_words(actor, action, stored, by_token, detail), stored.series)


def add_download(
    store: Store,
    actor: Actor,
    action: str,
    stored: StoredSurvey,
    by_token: str = "",
    detail: str = "",
) -> None:
    """Log a download. It goes ahead even if that fails: a full disk is a reason to take one."""
    try:
        if actor:
            with store.write() as transaction:
                add_to_survey(transaction, actor, action, stored, by_token, detail)
    except Unavailable:
        who, did, subject = _words(actor, action, stored, by_token, detail)
        with suppress(OSError):
            print(f"Missing from the log: {who}: {did} {subject}", file=sys.stderr)


def newest(
    store: Store, count: int, before: int | None = None, reader: Account | None = None
) -> list[LogEntry]:
    """List entries, newest first. With `before`, start below the entry that has that key.

    With a `reader`, list only those that are for that account.
    """
    with store.read() as transaction:
        return transaction.log.newest(count, before, reader)
