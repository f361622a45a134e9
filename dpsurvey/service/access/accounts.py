"""Organisers' accounts. There is no default password and no default key."""

import hashlib
import hmac
import secrets

from dpsurvey.errors import Conflict, NotFound
from dpsurvey.model.accounts import (
    COMMAND_LINE,
    Account,
    Actor,
    Credentials,
    NewPassword,
    Role,
)
from dpsurvey.service.access import log, passwords, sessions, throttle
from dpsurvey.store import Store, Transaction

_SECRET_KEY = "secret_key"
_SETUP_CODE = "setup_code_hash"


def secret_key(store: Store) -> str:
    """Return the key that signs this installation's cookies, making it on first use."""
    with store.write() as transaction:
        key = transaction.settings.get(_SECRET_KEY)
        if key is None:
            transaction.settings.set(_SECRET_KEY, key := secrets.token_hex(32))
    return key


def _hashed(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


def new_setup_code(store: Store) -> str | None:
    """Replace the one-time code for making the first account. Return None if one exists."""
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


def _add(transaction: Transaction, name: str, password_hash: str, role: Role) -> Account:
    if transaction.accounts.find(name):
        raise Conflict.at("name", "another account has this name")
    if role != "owner" and not transaction.accounts.any():
        raise Conflict.at("role", "the first account must be an owner")
    # However the first account is made, the link for making it must stop working.
    transaction.settings.remove(_SETUP_CODE)
    return transaction.accounts.add(name, password_hash, role)


def create_first_account(store: Store, code: str, credentials: Credentials) -> sessions.SignIn:
    password_hash = passwords.hashed(credentials.password)
    with store.write() as transaction:
        _check_setup_code(transaction, code)
        account = _add(transaction, credentials.name, password_hash, "owner")
        log.add(transaction, account, "add owner", account.name)
        return sessions.start(transaction, account, password_hash)


def add(store: Store, credentials: Credentials, role: Role, actor: Actor = COMMAND_LINE) -> Account:
    password_hash = passwords.hashed(credentials.password)
    with store.write() as transaction:
        log.add(transaction, actor, f"add {role}", credentials.name)
        return _add(transaction, credentials.name, password_hash, role)


def get_all(store: Store) -> list[Account]:
    with store.read() as transaction:
        return transaction.accounts.all()


def _find(transaction: Transaction, name: str) -> Account:
    account = transaction.accounts.find(name.strip())
    if account is None:
        raise NotFound.at("name", "there is no such account")
    return account


def get(store: Store, name: str) -> Account:
    with store.read() as transaction:
        return _find(transaction, name)


def _check_an_owner_is_left(transaction: Transaction) -> None:
    if not any(account.role == "owner" for account in transaction.accounts.all()):
        raise Conflict("This is the last owner. Make another account an owner first.")


def set_role(store: Store, name: str, role: Role, actor: Actor = COMMAND_LINE) -> None:
    with store.write() as transaction:
        account = _find(transaction, name)
        transaction.accounts.set_role(account, role)
        _check_an_owner_is_left(transaction)
        log.add(transaction, actor, f"make {role}", account.name)


def remove(store: Store, name: str, actor: Actor = COMMAND_LINE) -> None:
    with store.write() as transaction:
        account = _find(transaction, name)
        transaction.accounts.remove(account)
        _check_an_owner_is_left(transaction)
        log.add(transaction, actor, "remove account", account.name)


def reset_password(store: Store, name: str, new: NewPassword) -> None:
    """Set a new password, end the account's sessions, and lift any wait after wrong passwords."""
    password_hash = passwords.hashed(new.password)
    with store.write() as transaction:
        account = _find(transaction, name)
        transaction.accounts.set_password_hash(account, password_hash)
        transaction.sign_in_failures.clear(throttle.counter_of_name(account.name))
        log.add(transaction, COMMAND_LINE, "reset password", account.name)
