"""Organisers' accounts. There is no default password and no default key."""

import hashlib
import hmac
import secrets
from typing import get_args

from dpsurvey.errors import Conflict, Forbidden, NotFound
from dpsurvey.model.accounts import (
    COMMAND_LINE,
    Account,
    Actor,
    Credentials,
    NewPassword,
    Role,
)
from dpsurvey.service.access import log, passwords, sessions, throttle, tokens
from dpsurvey.store import Store, Transaction

SECRET_KEY = "secret_key"
_SETUP_CODE = "setup_code_hash"


def secret_key(store: Store) -> str:
    """Return the key that signs this installation's cookies, making it on first use."""
    with store.write() as transaction:
        key = transaction.settings.get(SECRET_KEY)
        if key is None:
            transaction.settings.set(SECRET_KEY, key := secrets.token_hex(32))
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


def roles_given_by(actor: Actor) -> tuple[Role, ...]:
    """An administrator must not make, or take over, an account that reads the shared surveys."""
    is_limited = isinstance(actor, Account) and actor.role != "owner"
    return ("organiser", "administrator") if is_limited else get_args(Role)


def check_may_give(actor: Actor, role: Role) -> None:
    if role not in roles_given_by(actor):
        raise Forbidden("Owners and viewers see the shared surveys, so only an owner may do this.")


def insert(
    transaction: Transaction, name: str, password_hash: str | None, role: Role, actor: Actor
) -> Account:
    check_may_give(actor, role)
    if transaction.accounts.find(name):
        raise Conflict.at("name", "another account has this name")
    is_first = not transaction.accounts.any()
    account = transaction.accounts.add(name, password_hash, role)
    if is_first and not account.manages_accounts:
        raise Conflict.at("role", "the first account must be an owner or an administrator")
    # However the first account is made, the link for making it must stop working.
    transaction.settings.remove(_SETUP_CODE)
    log.add(transaction, actor or account, f"add {role}", name)
    return account


def create_first_account(store: Store, code: str, credentials: Credentials) -> sessions.SignIn:
    password_hash = passwords.hashed(credentials.password)
    with store.write() as transaction:
        _check_setup_code(transaction, code)
        account = insert(transaction, credentials.name, password_hash, "owner", actor=None)
        return sessions.start(transaction, account, password_hash)


def add(store: Store, credentials: Credentials, role: Role, actor: Actor = COMMAND_LINE) -> Account:
    password_hash = passwords.hashed(credentials.password)
    with store.write() as transaction:
        return insert(transaction, credentials.name, password_hash, role, actor)


def get_all(store: Store) -> list[Account]:
    with store.read() as transaction:
        return transaction.accounts.all()


def find(transaction: Transaction, name: str) -> Account:
    account = transaction.accounts.find(name.strip())
    if account is None:
        raise NotFound.at("name", "there is no such account")
    return account


def get(store: Store, name: str) -> Account:
    with store.read() as transaction:
        return find(transaction, name)


def _check_a_manager_is_left(transaction: Transaction) -> None:
    if not any(own.manages_accounts and own.has_password for own in transaction.accounts.all()):
        raise Conflict(
            "This is the last owner or administrator who can sign in. Make another one first."
        )


def set_role(store: Store, name: str, role: Role, actor: Actor = COMMAND_LINE) -> None:
    check_may_give(actor, role)
    with store.write() as transaction:
        account = find(transaction, name)
        check_may_give(actor, account.role)
        transaction.accounts.set_role(account, role)
        _check_a_manager_is_left(transaction)
        if role in ("owner", "viewer"):  # Whoever has its link may not be allowed the new role.
            transaction.accounts.remove_password_link(account)
        log.add(transaction, actor, f"make {role}", account.name)


def remove(store: Store, name: str, actor: Actor = COMMAND_LINE) -> None:
    with store.write() as transaction:
        account = find(transaction, name)
        check_may_give(actor, account.role)
        transaction.accounts.remove(account)
        _check_a_manager_is_left(transaction)
        log.add(transaction, actor, "remove account", account.name)


def reset_password(
    store: Store, name: str, new: NewPassword, without_second_factor: bool = False
) -> None:
    """Set a new password, end the account's sessions and tokens, and lift any wait to sign in."""
    password_hash = passwords.hashed(new.password)
    with store.write() as transaction:
        account = find(transaction, name)
        transaction.accounts.set_password_hash(account, password_hash)
        tokens.revoke_all(transaction, account)
        transaction.sign_in_failures.clear(throttle.counter_of_name(account.name))
        log.add(transaction, COMMAND_LINE, "reset password", account.name)
        if without_second_factor and account.has_second_factor:
            transaction.second_factors.set(account, None)
            log.add(transaction, COMMAND_LINE, "turn off second factor", account.name)
