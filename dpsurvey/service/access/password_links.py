"""One-time links by which somebody sets their own password.

Whoever hands a link out could use it themselves, and managing accounts must not open surveys. So a
link still asks for the account's second factor. An account with none is paused in its surveys
until one of their owners confirms it, and it loses its tokens.
"""

from datetime import UTC, datetime, timedelta

from dpsurvey.errors import NotFound
from dpsurvey.model.accounts import Account, Actor, Named, NewPassword, Role
from dpsurvey.service.access import (
    accounts,
    log,
    passwords,
    second_factor,
    sessions,
    throttle,
    tokens,
)
from dpsurvey.store import Store, Transaction

LIFETIME = timedelta(days=3)
_GONE = (
    "This link has been used, has been replaced, or is over three days old. If you have set your "
    "password with it, sign in. Otherwise ask for a new link."
)


def add_account(store: Store, name: str, role: Role, code: str, actor: Actor) -> Account:
    """Add an account that has no password until its link is used."""
    name = Named.parse({"name": name}).name
    with store.write() as transaction:
        account = accounts.insert(transaction, name, None, role, actor)
        transaction.accounts.set_password_link(account, code)
    return account


def hand_out(store: Store, name: str, code: str, actor: Actor) -> Account:
    """Replace the account's link. Its present password works until the link is used."""
    with store.write() as transaction:
        account = accounts.find(transaction, name)
        accounts.check_may_give(actor, account.role)
        transaction.accounts.set_password_link(account, code)
        log.add(transaction, actor, "make password link", account.name)
    return account


def _account_for(transaction: Transaction, code: str) -> Account:
    link = transaction.accounts.password_link(code)
    if link is None or datetime.now(UTC) - link.made > LIFETIME:
        raise NotFound(_GONE)
    return link.account


def account_for(store: Store, code: str) -> Account:
    with store.read() as transaction:
        return _account_for(transaction, code)


def use(store: Store, code: str, new: NewPassword, second_code: str) -> sessions.SignIn:
    """Set the password, end the account's sessions, and start a new one."""
    if (account := account_for(store, code)).has_second_factor:
        second_factor.claim_attempt(store, account)
    password_hash = passwords.hashed(new.password)
    with store.write() as transaction:
        if (account := _account_for(transaction, code)).has_second_factor:
            second_factor.spend(transaction, account, second_code)
        else:
            transaction.offices.pause(account)
            tokens.revoke_all(transaction, account)
        transaction.accounts.set_password_hash(account, password_hash)
        transaction.sign_in_failures.clear(throttle.counter_of_name(account.name))
        log.add(transaction, account, "use password link")
        return sessions.start(transaction, account, password_hash)
