"""The page on which somebody turns their second factor on or off."""

import secrets
from urllib.parse import urlsplit

import segno
from flask import current_app, flash, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from markupsafe import Markup

from dpsurvey.errors import Conflict, InvalidInput, Refusal
from dpsurvey.service.access import second_factor
from dpsurvey.service.access.throttle import Throttled
from dpsurvey.web.admin import once
from dpsurvey.web.admin.signing_in import form_page
from dpsurvey.web.context import store

_DRAW = "second_factor_draw"


def _new_key() -> str:
    """Return the key on offer. It outlasts a reload, and the cookie alone does not reveal it."""
    draw = session.setdefault(_DRAW, secrets.token_hex(16))
    return second_factor.key_from(f"{current_app.secret_key!s} {draw}".encode())


def _page(refusal: Refusal | None = None) -> ResponseReturnValue:
    if (account := current_user.account).has_second_factor:
        left = second_factor.recovery_codes_left(store(), account)
        return form_page("second_factor", refusal, left=left)
    key, site = _new_key(), urlsplit(request.url_root).hostname or ""
    address = second_factor.address_for_app(key, account, site.replace(":", " "))
    picture = segno.make_qr(address).svg_inline(scale=4, light="#fff")
    return form_page("second_factor", refusal, key=key, address=address, picture=Markup(picture))


def _turn_on(password: str, code: str) -> ResponseReturnValue:
    seed, account = once.secret(), current_user.account
    if not once.is_repeat():
        second_factor.turn_on(store(), account, current_user.id, password, _new_key(), code, seed)
        session.pop(_DRAW)
    elif not account.has_second_factor:
        raise Conflict("The second factor that this form turned on is off again.")
    return form_page("recovery_codes", codes=second_factor.recovery_codes_from(seed))


def edit_second_factor() -> ResponseReturnValue:
    if request.method != "POST":
        return _page()
    password, code = request.form.get("current", ""), request.form.get("code", "")
    try:
        if "off" not in request.form:
            return _turn_on(password, code)
        second_factor.turn_off(store(), current_user.account, password, code)
    except (InvalidInput, Conflict, Throttled) as refusal:
        return _page(refusal)
    flash("Your second factor is off, and its recovery codes no longer work.")
    return redirect(url_for(".change_password"), 303)
