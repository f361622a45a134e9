"""The log of what organisers did. Nothing that a respondent does is ever put in it."""

from dpsurvey.model.accounts import COMMAND_LINE, LogEntry
from dpsurvey.store import Store


def record(store: Store, action: str, subject: str = "", actor: str = COMMAND_LINE) -> None:
    with store.write() as transaction:
        transaction.log.add(actor, action, subject)


def newest(store: Store, count: int, before: int | None = None) -> list[LogEntry]:
    """Newest first; with `before`, only those older than the entry with that key."""
    with store.read() as transaction:
        return transaction.log.newest(count, before)
