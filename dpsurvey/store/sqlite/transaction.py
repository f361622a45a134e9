"""A transaction on one connection. Here mypy checks each group of tables against the interface."""

from sqlite_utils import Database

from dpsurvey.store import interface
from dpsurvey.store.sqlite.access import Accounts, Log, SignInFailures, Tokens
from dpsurvey.store.sqlite.ledger import Ledger
from dpsurvey.store.sqlite.responses import Invitations, Responses
from dpsurvey.store.sqlite.sent_forms import SentForms
from dpsurvey.store.sqlite.surveys import Surveys
from dpsurvey.store.sqlite.tables import Tables

# The setting that says what is left to rewrite, and its two values. All three are stored.
REWRITE_OWED, FILE_AND_WAL, WAL = "rewrite_owed", "file and log", "log"


class Settings(Tables):
    def get(self, name: str) -> str | None:
        value: str | None = self._value("SELECT value FROM settings WHERE name = ?", name)
        return value

    def set(self, name: str, value: str) -> None:
        self._run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def remove(self, name: str) -> None:
        self._run("DELETE FROM settings WHERE name = ?", name)


class Transaction(interface.Transaction):
    def __init__(self, db: Database, reads_only: bool = False) -> None:
        self.accounts = Accounts(db)
        self.invitations = Invitations(db)
        self.ledger: Ledger = Ledger(db)
        self.log = Log(db)
        self.responses: Responses = Responses(db, reads_only)
        self.sent_forms = SentForms(db)
        self.settings = Settings(db)
        self.sign_in_failures = SignInFailures(db)
        self.surveys = Surveys(db)
        self.tokens = Tokens(db)

    def mark_for_erasing(self) -> None:
        self.settings.set(REWRITE_OWED, FILE_AND_WAL)
