"""What can be done inside one transaction."""

from sqlite_utils import Database

from dpsurvey.store.accounts import Accounts
from dpsurvey.store.invitations import Invitations
from dpsurvey.store.ledger import Ledger
from dpsurvey.store.responses import Responses
from dpsurvey.store.settings import Settings
from dpsurvey.store.surveys import Surveys


class Transaction:
    def __init__(self, db: Database, reads_only: bool = False) -> None:
        self.accounts = Accounts(db)
        self.invitations = Invitations(db)
        self.ledger = Ledger(db)
        self.responses = Responses(db, reads_only)
        self.settings = Settings(db)
        self.surveys = Surveys(db)
