"""API tokens. One has its account's present rights or, with none, owns the shared surveys."""

import secrets

from dpsurvey.errors import NotFound
from dpsurvey.model.accounts import COMMAND_LINE, SHARED, Account, Actor, Named, Token
from dpsurvey.service.access import log
from dpsurvey.store import Store, Transaction


def _log(transaction: Transaction, actor: Actor, action: str, token: Token) -> None:
    if token.account:  # Its name may be a survey's, which those who manage accounts must not see.
        log.add(transaction, actor, action, f"token {token.key} of {token.account.name}")
    else:
        transaction.log.add(str(actor), action, str(token), SHARED)


def create(
    store: Store,
    name: str,
    actor: Actor = COMMAND_LINE,
    secret: str = "",
    account: Account | None = None,
) -> str:
    """Store a token and return its secret, which is made here unless one is given.

    It belongs to its maker. Only the command line can name another `account`, or none.
    """
    name = Named.parse({"name": name}).name
    secret = secret or f"dps_{secrets.token_urlsafe(32)}"
    account = actor if isinstance(actor, Account) else account
    with store.write() as transaction:
        if account and not transaction.accounts.with_key(account.key):
            raise NotFound.at("name", "there is no such account")
        _log(transaction, actor, "create token", transaction.tokens.add(name, secret, account))
    return secret


def find(store: Store, secret: str) -> Token | None:
    with store.read() as transaction:
        return transaction.tokens.find(secret)


def _managed_by(transaction: Transaction, actor: Actor) -> list[Token]:
    found = transaction.tokens.all()
    if not isinstance(actor, Account):
        return found
    holders = {actor.key, None} if actor.role_in_shared == "owner" else {actor.key}
    return [own for own in found if (own.account.key if own.account else None) in holders]


def get_all(store: Store, actor: Actor = COMMAND_LINE) -> list[Token]:
    """List the actor's tokens. An owner also gets those that belong to no account."""
    with store.read() as transaction:
        return _managed_by(transaction, actor)


def revoke(store: Store, number: str, actor: Actor = COMMAND_LINE) -> Token:
    """Revoke the token with this number. A name would not do, since two tokens may share one."""
    with store.write() as transaction:
        for token in _managed_by(transaction, actor):
            if str(token.key) == number:
                transaction.tokens.remove(token)
                _log(transaction, actor, "revoke token", token)
                return token
    raise NotFound.at("number", "no token has this number")


def revoke_all(transaction: Transaction, account: Account) -> None:
    for token in transaction.tokens.all():
        if token.account and token.account.key == account.key:
            transaction.tokens.remove(token)
