"""Signing in and out, and changing one's own password."""

import hmac
import secrets
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import timedelta

from dpsurvey.errors import Forbidden, InvalidInput
from dpsurvey.model.accounts import Account, NewPassword
from dpsurvey.service.access import log, passwords, throttle
from dpsurvey.store import Store, Transaction

LIFETIME = timedelta(hours=12)
# A form may be sent this long after the session's end, so that a long edit is not lost.
GRACE = timedelta(hours=2)
_WRONG = "The name or the password is wrong."


@dataclass(frozen=True)
class SignIn:
    """What a browser is given on signing in.

    The `mark` outlasts the session and gives no access. It shows that this browser once knew the
    present password. Such a browser's failed sign-ins are counted apart, so strangers who keep
    guessing cannot lock the account's holder out.
    """

    session: str = field(repr=False)
    mark: str = field(repr=False)


def _mark(nonce: str, password_hash: str) -> str:
    return f"{nonce}.{hmac.new(password_hash.encode(), nonce.encode(), 'sha256').hexdigest()}"


def _is_genuine(mark: str, password_hash: str | None) -> bool:
    expected = _mark(mark.partition(".")[0], password_hash or secrets.token_hex())
    return hmac.compare_digest(mark.encode(), expected.encode())


def start(transaction: Transaction, account: Account, password_hash: str) -> SignIn:
    transaction.accounts.remove_sessions_older_than(LIFETIME + GRACE)
    transaction.accounts.add_session(account, session := secrets.token_urlsafe(32))
    return SignIn(session, _mark(secrets.token_hex(16), password_hash))


def _look_up(store: Store, name: str) -> tuple[Account | None, str | None]:
    with store.read() as transaction:
        account = transaction.accounts.find(name.strip())
        return account, transaction.accounts.password_hash(account) if account else None


def knows_browser(store: Store, name: str, mark: str) -> bool:
    return _is_genuine(mark, _look_up(store, name)[1])


def sign_in(store: Store, name: str, password: str, mark: str = "") -> SignIn:
    """Start a session. An unknown name is treated just as a wrong password is, waits included."""
    account, password_hash = _look_up(store, name)
    is_known = _is_genuine(mark, password_hash)
    counter = f"browser {mark}" if is_known else throttle.counter_of_name(name)
    with nullcontext() if is_known else passwords.place_in_queue():
        throttle.claim_attempt(store, counter)
        matches = passwords.matches(password_hash, password)
    if not (matches and account and password_hash):
        raise Forbidden(_WRONG)
    with store.write() as transaction:
        # The password may have been reset, or the account removed, while it was being checked.
        if transaction.accounts.password_hash(account) != password_hash:
            raise Forbidden(_WRONG)
        transaction.sign_in_failures.clear(counter)
        log.add(transaction, account, "sign in")
        return start(transaction, account, password_hash)


def account_of(store: Store, session: str, sending_form: bool = False) -> Account | None:
    oldest = LIFETIME + GRACE if sending_form else LIFETIME
    with store.read() as transaction:
        return transaction.accounts.of_session(session, oldest)


def sign_out(store: Store, account: Account, session: str) -> None:
    with store.write() as transaction:
        transaction.accounts.remove_session(session)
        log.add(transaction, account, "sign out")


def change_password(store: Store, account: Account, current: str, new: NewPassword) -> SignIn:
    """Change the password, end all the account's sessions, and start a new one."""
    wrong = InvalidInput.at("current", "is not your present password")
    counter = f"account {account.key}"
    throttle.claim_attempt(store, counter)
    with store.read() as transaction:
        old_hash = transaction.accounts.password_hash(account)
    if not passwords.matches(old_hash, current):
        raise wrong
    new_hash = passwords.hashed(new.password)
    with store.write() as transaction:
        if transaction.accounts.password_hash(account) != old_hash:
            raise wrong
        transaction.accounts.set_password_hash(account, new_hash)
        transaction.sign_in_failures.clear(counter)
        log.add(transaction, account, "change password")
        return start(transaction, account, new_hash)
