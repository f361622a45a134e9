"""All SQL, locking and migrations. Services use `Store` and `Transaction`, and nothing below."""

from dpsurvey.store.database import Store
from dpsurvey.store.responses import Arrival, Receipt
from dpsurvey.store.transaction import Transaction

__all__ = ["Arrival", "Receipt", "Store", "Transaction"]
