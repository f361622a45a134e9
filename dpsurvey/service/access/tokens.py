"""API tokens, which give a script an owner's rights over surveys."""

import secrets

from dpsurvey.errors import NotFound
from dpsurvey.model.accounts import COMMAND_LINE, Actor, Named, Token
from dpsurvey.service.access import log
from dpsurvey.store import Store


def create(store: Store, name: str, actor: Actor = COMMAND_LINE, secret: str = "") -> str:
    """Store a token and return its secret, which is made here unless one is given."""
    name = Named.parse({"name": name}).name
    secret = secret or f"dps_{secrets.token_urlsafe(32)}"
    with store.write() as transaction:
        token = transaction.tokens.add(name, secret)
        log.add(transaction, actor, "create token", str(token))
    return secret


def find(store: Store, secret: str) -> Token | None:
    with store.read() as transaction:
        return transaction.tokens.find(secret)


def get_all(store: Store) -> list[Token]:
    with store.read() as transaction:
        return transaction.tokens.all()


def revoke(store: Store, number: str, actor: Actor = COMMAND_LINE) -> Token:
    """Revoke the token with this number. A name would not do, since two tokens may share one."""
    with store.write() as transaction:
        for token in transaction.tokens.all():
            if str(token.key) == number:
                transaction.tokens.remove(token)
                log.add(transaction, actor, "revoke token", str(token))
                return token
    raise NotFound.at("number", "no token has this number")
