"""A transaction on one connection. Here mypy checks each group of tables against the interface."""

from dpsurvey.store import interface
from dpsurvey.store.sql.accounts import Accounts, SecondFactors, SignInFailures, Tokens
from dpsurvey.store.sql.ledger import Ledger
from dpsurvey.store.sql.log import Log
from dpsurvey.store.sql.offices import Offices
from dpsurvey.store.sql.responses import Invitations, Responses
from dpsurvey.store.sql.sent_forms import SentForms
from dpsurvey.store.sql.surveys import Surveys
from dpsurvey.store.sql.tables import Connection, Tables


class Settings(Tables):
    def get(self, name: str) -> str | None:
        value: str | None = self._value("SELECT value FROM settings WHERE name = ?", name)
        return value

    def set(self, name: str, value: str) -> None:
        self.remove(name)
        self._run("INSERT INTO settings VALUES (?, ?)", name, value)

    def remove(self, name: str) -> None:
        self._run("DELETE FROM settings WHERE name = ?", name)


class Transaction(interface.Transaction):
    def __init__(self, db: Connection, responses: Responses) -> None:
        self.db = db
        self.accounts = Accounts(db)
        self.invitations = Invitations(db)
        self.ledger: Ledger = Ledger(db)
        self.log = Log(db)
        self.offices = Offices(db)
        self.responses: Responses = responses
        self.second_factors = SecondFactors(db)
        self.sent_forms = SentForms(db)
        self.settings = Settings(db)
        self.sign_in_failures = SignInFailures(db)
        self.surveys = Surveys(db, responses)
        self.tokens = Tokens(db)
