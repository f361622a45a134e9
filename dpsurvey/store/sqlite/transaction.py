"""What can be done inside one transaction."""

from sqlite_utils import Database

from dpsurvey.store.sqlite.accounts import Accounts
from dpsurvey.store.sqlite.invitations import Invitations
from dpsurvey.store.sqlite.ledger import Ledger
from dpsurvey.store.sqlite.log import Log
from dpsurvey.store.sqlite.responses import Responses
from dpsurvey.store.sqlite.settings import Settings
from dpsurvey.store.sqlite.sign_in_failures import SignInFailures
from dpsurvey.store.sqlite.surveys import Surveys
from dpsurvey.store.sqlite.tokens import Tokens

REWRITE_OWED, FILE_AND_LOG = "rewrite_owed", "file and log"


class Transaction:
    def __init__(self, db: Database, reads_only: bool = False) -> None:
        self.accounts = Accounts(db)
        self.invitations = Invitations(db)
        self.ledger = Ledger(db)
        self.log = Log(db)
        self.responses = Responses(db, reads_only)
        self.settings = Settings(db)
        self.sign_in_failures = SignInFailures(db)
        self.surveys = Surveys(db)
        self.tokens = Tokens(db)

    def mark_for_erasing(self) -> None:
        """Note that the file must be rewritten, so that a crash cannot make us forget."""
        self.settings.set(REWRITE_OWED, FILE_AND_LOG)
