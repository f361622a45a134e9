"""Who may see and change each survey. To anybody else, it does not exist.

A survey has members, who are its owners and viewers, and all its waves have the same ones. It may
also be shared: then every account whose own role is owner or viewer has that role in it, and so has
every token that belongs to no account.
"""

import base64
import hmac
from dataclasses import dataclass

from dpsurvey.errors import Conflict, Forbidden, NotFound, Problem
from dpsurvey.model.accounts import Account, Actor, Member, SurveyRole, Token
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.access import accounts, log, tokens
from dpsurvey.store import Store, Transaction

NO_SUCH_SURVEY = Problem("slug", "there is no such survey")
ONLY_AN_OWNER = "Only an owner of this survey may do this, and you are a viewer."
_LONGEST_STEM = 50


def _account_of(actor: Actor) -> Account | None:
    account = actor.account if isinstance(actor, Token) else actor
    return account if isinstance(account, Account) else None


def role_in(transaction: Transaction, actor: Actor, stored: StoredSurvey) -> SurveyRole | None:
    """Return the actor's role in a survey. The command line and the app itself own all of them."""
    if not isinstance(actor, Account | Token):
        return "owner"
    roles: set[SurveyRole | None] = set()
    if account := _account_of(actor):
        members = transaction.offices.members(stored.series)
        roles = {own.role for own in members if own.account.key == account.key}
    if transaction.offices.is_shared(stored.series):
        roles.add(account.role_in_shared if account else "owner")
    return "owner" if "owner" in roles else "viewer" if "viewer" in roles else None


def _seen(transaction: Transaction, slug: str, actor: Actor) -> tuple[StoredSurvey, SurveyRole]:
    stored = transaction.surveys.find(slug)
    if stored is None or (role := role_in(transaction, actor, stored)) is None:
        raise NotFound(NO_SUCH_SURVEY)
    return stored, role


def look_up(store: Store, slug: str, actor: Actor) -> tuple[StoredSurvey, SurveyRole]:
    """Find a survey that the actor may see, and their role in it."""
    with store.read() as transaction:
        return _seen(transaction, slug, actor)


def owned(transaction: Transaction, slug: str, actor: Actor) -> StoredSurvey:
    """Find a survey that the actor may change. Every change asks again, inside its `write`."""
    stored, role = _seen(transaction, slug, actor)
    if role != "owner":
        raise Forbidden(ONLY_AN_OWNER)
    return stored


def visible(transaction: Transaction, actor: Actor) -> list[tuple[StoredSurvey, SurveyRole]]:
    found = ((own, role_in(transaction, actor, own)) for own in transaction.surveys.all())
    return [(stored, role) for stored, role in found if role]


def _shares_new_surveys(actor: Actor) -> bool:
    return (account := _account_of(actor)) is None or account.role == "owner"


def address_for(
    transaction: Transaction, actor: Actor, wanted: str, may_be_shared: bool = True
) -> str:
    """Add six letters to an address that we propose for a survey that is not shared.

    All surveys have their addresses in one place. If two offices took the same starter, a number
    added to the second one's address would show that the first exists.
    """
    if may_be_shared and _shares_new_surveys(actor):
        return wanted
    stem, key = wanted[:_LONGEST_STEM], transaction.settings.get(accounts.SECRET_KEY) or ""
    digest = hmac.digest(key.encode(), f"address {_account_of(actor)} {stem}".encode(), "sha256")
    return f"{stem}-{base64.b32encode(digest)[:6].decode().lower()}"


def add_survey(
    transaction: Transaction,
    survey: Survey,
    actor: Actor,
    simulated: bool = False,
    may_be_shared: bool = True,
) -> StoredSurvey:
    """Add a draft that belongs to its maker. An owner's starts as shared, as does a command's."""
    if (account := _account_of(actor)) and not account.makes_surveys:
        raise Forbidden("A viewer's account cannot make surveys.")
    stored = transaction.surveys.add(survey, simulated)
    transaction.offices.set_shared(stored.series, may_be_shared and _shares_new_surveys(actor))
    if account:
        transaction.offices.set_member(stored.series, account, "owner")
    return stored


@dataclass(frozen=True)
class People:
    members: list[Member]
    is_shared: bool
    sharers: list[Account]  # those who have a role in it if it is shared

    @property
    def has_owner(self) -> bool:
        sharers = self.sharers if self.is_shared else []
        return "owner" in [own.role for own in self.members] + [own.role for own in sharers]


def _people(transaction: Transaction, stored: StoredSurvey) -> People:
    sharers = [own for own in transaction.accounts.all() if own.role_in_shared]
    offices = transaction.offices
    return People(offices.members(stored.series), offices.is_shared(stored.series), sharers)


def people(store: Store, stored: StoredSurvey) -> People:
    with store.read() as transaction:
        return _people(transaction, stored)


def set_member(
    store: Store, slug: str, name: str, role: SurveyRole | None, actor: Actor
) -> Account:
    """Give an account this role in a survey, which ends any pause, or with None take it off."""
    with store.write() as transaction:
        stored, account = owned(transaction, slug, actor), accounts.find(transaction, name)
        if role and not account.has_password:
            # Whoever made the account still has its link, and could be the one who uses it.
            raise Conflict.at("name", "this person must set their password before they are added")
        if role == "owner" and not account.makes_surveys:
            raise Conflict.at(
                "role", "this account can only view; an administrator can change that"
            )
        before = _people(transaction, stored)
        if role and any(own.is_paused and own.account == account for own in before.members):
            tokens.revoke_all(transaction, account)  # Somebody else may have made them meanwhile.
        transaction.offices.set_member(stored.series, account, role)
        if before.has_owner and not _people(transaction, stored).has_owner:
            raise Conflict("This is the survey's last owner. Make somebody else an owner first.")
        action = f"set survey {role}" if role else "remove from survey"
        log.add_to_survey(transaction, actor, action, stored, detail=account.name)
    return account


def set_shared(store: Store, slug: str, is_shared: bool, actor: Actor) -> None:
    """Share a survey or stop sharing it. Whoever does so stays one of its owners."""
    with store.write() as transaction:
        stored = owned(transaction, slug, actor)
        if transaction.offices.is_shared(stored.series) != is_shared:
            transaction.offices.set_shared(stored.series, is_shared)
            if account := _account_of(actor):
                transaction.offices.set_member(stored.series, account, "owner")
            action = "share survey" if is_shared else "stop sharing survey"
            log.add_to_survey(transaction, actor, action, stored)
