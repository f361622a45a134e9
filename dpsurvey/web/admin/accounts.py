"""The owners' pages for accounts, API tokens and the log."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from dpsurvey.errors import Conflict, InvalidInput, NotFound, Refusal
from dpsurvey.model.accounts import MIN_PASSWORD, Credentials, NewRole, Role
from dpsurvey.service.access import accounts, log, sent_forms, tokens
from dpsurvey.web.admin import fields, once
from dpsurvey.web.context import actor, store
from dpsurvey.web.http.problems import status_of

ENTRIES_ON_A_PAGE = 100


def _typed(name: str) -> str:
    return request.form.get(name, "")


def _typed_role() -> Role:
    return NewRole.parse({"role": _typed("role")}).role


def _accounts_page(refusal: Refusal | None = None) -> ResponseReturnValue:
    found = accounts.get_all(store())
    values = {"accounts": found, "refusal": refusal, "shortest": MIN_PASSWORD}
    return render_template("admin/accounts.html", **values), status_of(refusal) if refusal else 200


def _done(message: str, is_still_owner: bool = True) -> ResponseReturnValue:
    flash(message)
    return redirect(url_for(".list_accounts" if is_still_owner else ".home"), 303)


def list_accounts() -> ResponseReturnValue:
    return _accounts_page()


def add_account() -> ResponseReturnValue:
    try:
        credentials = Credentials.parse({name: _typed(name) for name in ("name", "password")})
        account = accounts.add(store(), credentials, _typed_role(), actor())
    except (InvalidInput, Conflict) as refusal:
        return _accounts_page(refusal)
    return _done(f"{account.name} can now sign in, and should then change the password.")


def set_role() -> ResponseReturnValue:
    try:
        account, role = accounts.get(store(), _typed("account")), _typed_role()
        accounts.set_role(store(), account.name, role, actor())
    except (InvalidInput, Conflict, NotFound) as refusal:
        return _accounts_page(refusal)
    return _done(f"The role of {account.name} is now {role}.", account != current_user.account)


def remove_account() -> ResponseReturnValue:
    try:
        account = accounts.get(store(), _typed("account"))
        if "confirm" not in request.form:
            return render_template("admin/remove_account.html", account=account)
        accounts.remove(store(), account.name, actor())
    except (Conflict, NotFound) as refusal:
        return _accounts_page(refusal)
    return _done(f"The account {account.name} is removed.", account != current_user.account)


def _tokens_page(**values: object) -> str:
    return render_template("admin/tokens.html", tokens=tokens.get_all(store()), **values)


def list_tokens() -> str:
    return _tokens_page()


def create_token() -> ResponseReturnValue:
    secret = once.secret()
    try:
        if not once.is_repeat():
            tokens.create(store(), _typed("name"), actor(), sent_forms.token_for(secret))
    except InvalidInput as refusal:
        return _tokens_page(refusal=refusal), 422
    if not tokens.find(store(), token := sent_forms.token_for(secret)):
        return _tokens_page(refusal=Conflict("the token that this form made has been revoked")), 409
    # The token is shown at once, since a flash message would put it in a cookie.
    return _tokens_page(secret=token)


def revoke_token() -> ResponseReturnValue:
    try:
        token = tokens.revoke(store(), _typed("number"), actor())
    except NotFound as refusal:
        return _tokens_page(refusal=refusal), 404
    flash(f"The token {token.name} no longer works.")
    return redirect(url_for(".list_tokens"), 303)


def show_log() -> str:
    before = fields.whole_number(request.args["before"]) if "before" in request.args else None
    if isinstance(before, str):
        raise InvalidInput.at("before", "must be a whole number")
    found = log.newest(store(), ENTRIES_ON_A_PAGE + 1, before)
    entries = found[:ENTRIES_ON_A_PAGE]
    return render_template("admin/log.html", entries=entries, has_older=len(found) > len(entries))
