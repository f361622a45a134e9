"""Who may act as an organiser. There is no default password and no default key."""

import hashlib
import hmac
import secrets
from functools import cache

from werkzeug.security import check_password_hash, generate_password_hash

from dpsurvey.errors import Forbidden, InvalidInput, NotFound
from dpsurvey.model.accounts import Account, Credentials
from dpsurvey.store import Store, Transaction

_SECRET_KEY = "secret_key"
_SETUP_CODE = "setup_code_hash"


def secret_key(store: Store) -> str:
    """The key that signs this installation's cookies, made on first use."""
    with store.write() as transaction:
        key = transaction.settings.get(_SECRET_KEY)
        if key is None:
            transaction.settings.set(_SECRET_KEY, key := secrets.token_hex(32))
    return key


def _hashed(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


def new_setup_code(store: Store) -> str | None:
    """A one-time code for making the first account, in place of any before; None if one exists."""
    with store.write() as transaction:
        if transaction.accounts.any():
            return None
        code = secrets.token_urlsafe(32)
        transaction.settings.set(_SETUP_CODE, _hashed(code))
    return code


def _check_setup_code(transaction: Transaction, code: str) -> None:
    if not hmac.compare_digest(transaction.settings.get(_SETUP_CODE) or "", _hashed(code)):
        raise NotFound("This link has been used, or the server has printed a newer one.")


def check_setup_code(store: Store, code: str) -> None:
    with store.read() as transaction:
        _check_setup_code(transaction, code)


def has_accounts(store: Store) -> bool:
    with store.read() as transaction:
        return transaction.accounts.any()


def _start_session(transaction: Transaction, account: Account) -> str:
    transaction.accounts.add_session(account, session := secrets.token_urlsafe(32))
    return session


def create_first_account(store: Store, code: str, credentials: Credentials) -> str:
    """Gives a session for the new account."""
    password_hash = generate_password_hash(credentials.password)
    with store.write() as transaction:
        _check_setup_code(transaction, code)
        transaction.settings.remove(_SETUP_CODE)
        account = transaction.accounts.add(credentials.name, password_hash)
        return _start_session(transaction, account)


@cache
def _decoy_hash() -> str:
    return generate_password_hash(secrets.token_hex())


def sign_in(store: Store, name: str, password: str) -> str:
    """Gives a new session."""
    with store.read() as transaction:
        found = transaction.accounts.with_password_hash(name.strip())
    # An unknown name takes as long as a wrong password.
    matches = check_password_hash(found[1] if found else _decoy_hash(), password)
    if not (found and matches):
        raise Forbidden("The name or the password is wrong.")
    with store.write() as transaction:
        return _start_session(transaction, found[0])


def of_session(store: Store, session: str) -> Account | None:
    with store.read() as transaction:
        return transaction.accounts.of_session(session)


def sign_out(store: Store, session: str) -> None:
    with store.write() as transaction:
        transaction.accounts.remove_session(session)


def create_token(store: Store, name: str) -> str:
    if not (0 < len(name.strip()) <= 100 and name.isprintable()):
        raise InvalidInput.at("NAME", "must be 1 to 100 printable characters")
    token = f"dps_{secrets.token_urlsafe(32)}"
    with store.write() as transaction:
        transaction.accounts.add_token(name.strip(), token)
    return token


def token_name(store: Store, token: str) -> str | None:
    with store.read() as transaction:
        return transaction.accounts.token_name(token)
