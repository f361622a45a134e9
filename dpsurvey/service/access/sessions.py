"""Signing in and out, and changing one's own password."""

import hmac
import re
import secrets
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import timedelta

from dpsurvey.errors import Forbidden
from dpsurvey.model.accounts import Account, NewPassword
from dpsurvey.service.access import log, passwords, second_factor, throttle, tokens
from dpsurvey.store import Store, Transaction

LIFETIME = timedelta(hours=12)
# A form may be sent this long after the session's end, so that a long edit is not lost.
GRACE = timedelta(hours=2)
_SECONDS_FOR_CODE = 600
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


@dataclass(frozen=True)
class CodeNeeded:
    """What a browser is given for the right password, if the account has a second factor."""

    ticket: str = field(repr=False)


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


def sign_in(store: Store, name: str, password: str, mark: str = "") -> SignIn | CodeNeeded:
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
        if transaction.second_factors.secret(account):
            return CodeNeeded(_ticket(account.key, int(time.time()), password_hash))
        log.add(transaction, account, "sign in")
        return start(transaction, account, password_hash)


def _ticket(account: int, made: int, password_hash: str) -> str:
    proof = hmac.new(password_hash.encode(), f"ticket.{account}.{made}".encode(), "sha256")
    return f"{account}.{made}.{proof.hexdigest()}"


def _holder_of(transaction: Transaction, ticket: str) -> tuple[Account, str]:
    if parts := re.fullmatch(r"([0-9]{1,9})\.([0-9]{1,12})\.[0-9a-f]+", ticket):
        key, made = map(int, parts.groups())
        account = transaction.accounts.with_key(key)
        if account and (password_hash := transaction.accounts.password_hash(account)):
            is_genuine = hmac.compare_digest(ticket, _ticket(key, made, password_hash))
            if is_genuine and time.time() - made < _SECONDS_FOR_CODE:
                return account, password_hash
    raise Forbidden("That took too long. Please sign in again.")


def sign_in_with_code(store: Store, ticket: str, code: str) -> SignIn:
    """Finish a sign-in that needs a code from the account's app, or one of its recovery codes."""
    with store.read() as transaction:
        account, _ = _holder_of(transaction, ticket)
    second_factor.claim_attempt(store, account)
    with store.write() as transaction:
        account, password_hash = _holder_of(transaction, ticket)
        second_factor.spend(transaction, account, code)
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
    """Change the password, end all the account's sessions and tokens, and start a new session."""
    old_hash = passwords.confirm(store, account, current)
    new_hash = passwords.hashed(new.password)
    with store.write() as transaction:
        passwords.check_unchanged(transaction, account, old_hash)
        transaction.accounts.set_password_hash(account, new_hash)
        tokens.revoke_all(transaction, account)  # Whoever knew the old one may have made some.
        log.add(transaction, account, "change password")
        return start(transaction, account, new_hash)
