"""The pages for accounts, API tokens and the log."""

from collections.abc import Callable

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from dpsurvey.errors import Conflict, InvalidInput, NotFound, Refusal
from dpsurvey.model.accounts import Account, Credentials, NewRole, Role
from dpsurvey.service.access import accounts, log, password_links, sent_forms, tokens
from dpsurvey.web.admin import fields, once
from dpsurvey.web.context import actor, store
from dpsurvey.web.http.problems import status_of

ENTRIES_ON_A_PAGE = 100


def _typed(name: str) -> str:
    return request.form.get(name, "")


def _typed_role() -> Role:
    return NewRole.parse({"role": _typed("role")}).role


def _accounts_page(refusal: Refusal | None = None, **values: object) -> ResponseReturnValue:
    page = render_template(
        "admin/accounts.html",
        accounts=accounts.get_all(store()),
        offered=accounts.roles_given_by(current_user.account),
        refusal=refusal,
        **values,
    )
    return page, status_of(refusal) if refusal else 200


def _done(message: str, account: Account) -> ResponseReturnValue:
    flash(message)
    is_own = account == current_user.account  # Then it may no longer open the list.
    return redirect(url_for(".home" if is_own else ".list_accounts"), 303)


def list_accounts() -> ResponseReturnValue:
    return _accounts_page()


def _with_link(make: Callable[[str], object]) -> ResponseReturnValue:
    """Make a password link and show it at once, since a flash message would put it in a cookie."""
    code = sent_forms.link_code_for(once.secret())
    try:
        if not once.is_repeat():
            make(code)
        holder = password_links.account_for(store(), code)
    except (InvalidInput, Conflict, NotFound) as refusal:
        return _accounts_page(refusal)
    link = url_for(".use_password_link", code=code, _external=True)
    return _accounts_page(link=link, holder=holder)


def add_account() -> ResponseReturnValue:
    if "password" not in request.form:
        name, role = _typed("name"), _typed_role
        return _with_link(
            lambda code: password_links.add_account(store(), name, role(), code, actor())
        )
    try:  # The page no longer asks for a first password, but a program may send one.
        credentials = Credentials.parse({name: _typed(name) for name in ("name", "password")})
        account = accounts.add(store(), credentials, _typed_role(), actor())
    except (InvalidInput, Conflict) as refusal:
        return _accounts_page(refusal)
    return _done(f"{account.name} can now sign in, and should then change the password.", account)


def hand_out_link() -> ResponseReturnValue:
    return _with_link(
        lambda code: password_links.hand_out(store(), _typed("account"), code, actor())
    )


def _has_loose_tokens() -> bool:
    return any(token.account is None for token in tokens.get_all(store(), current_user.account))


def set_role() -> ResponseReturnValue:
    try:
        account, role = accounts.get(store(), _typed("account")), _typed_role()
        accounts.set_role(store(), account.name, role, actor())
    except (InvalidInput, Conflict, NotFound) as refusal:
        return _accounts_page(refusal)
    message = f"The role of {account.name} is now {role}, and their tokens follow it."
    if account.role == "owner" and _has_loose_tokens():
        message += " Tokens that belong to no account do not; revoke any that this person has."
    return _done(message, account)


def remove_account() -> ResponseReturnValue:
    try:
        account = accounts.get(store(), _typed("account"))
        if "confirm" not in request.form:
            values = {"account": account, "has_loose_tokens": _has_loose_tokens()}
            return render_template("admin/remove_account.html", **values)
        accounts.remove(store(), account.name, actor())
    except (Conflict, NotFound) as refusal:
        return _accounts_page(refusal)
    return _done(f"The account {account.name} is removed.", account)


def _tokens_page(**values: object) -> str:
    return render_template(
        "admin/tokens.html", tokens=tokens.get_all(store(), current_user.account), **values
    )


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
    found = log.newest(store(), ENTRIES_ON_A_PAGE + 1, before, current_user.account)
    entries = found[:ENTRIES_ON_A_PAGE]
    return render_template("admin/log.html", entries=entries, has_older=len(found) > len(entries))
