"""Making a form act once, however often a double click, a reload or a retry sends it.

`forms.csrf()` puts a random value in each form, which is never stored. Two requests are the same
form if they agree in that value, in their address and in all that was filled in.

A view has acted if it flashes a message and redirects. A repeat then gets that message and that
redirect, and the view is not called. A view that replies with something secret derives it from
`secret()` instead. It is called again for a repeat, and must then only show the same thing.
"""

import hashlib
import hmac
import json
import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Flask, flash, g, get_flashed_messages, make_response, redirect, request
from flask.signals import message_flashed
from flask.typing import ResponseReturnValue

from dpsurvey.service.access import sent_forms
from dpsurvey.web.context import store

View = Callable[..., ResponseReturnValue]
REPEATED = "This form was sent again, and only the first time counted."
_SHORTEST = 32


def _new_value() -> str:
    return secrets.token_hex(_SHORTEST // 2)


def _form_secret() -> str | None:
    if request.method != "POST" or len(value := request.form.get("once", "")) < _SHORTEST:
        return None
    sent = [request.full_path, *request.form.items(multi=True)]
    for name, file in request.files.items(multi=True):
        sent.append((name, hashlib.sha256(file.read()).hexdigest()))
        file.seek(0)
    return hmac.digest(value.encode(), json.dumps(sent).encode(), "sha256").hex()


def secret() -> str:
    """Return a value that a repeat of this form gets too, and that the database does not hold."""
    g.shows_secret = True
    return str(g.get("form_secret") or secrets.token_hex(32))


def is_repeat() -> bool:
    return bool(g.get("is_repeat"))


def _say_again(message: str) -> None:
    get_flashed_messages()  # A reply that was cut off may have left the same message waiting.
    flash(f"{message} {REPEATED}")


def earlier_reply() -> ResponseReturnValue | None:
    """Say what became of a form whose sender can no longer reach its view, and return its redirect.

    A form may have ended its own session, as changing a password does, or deleted its own survey.
    """
    form_secret = _form_secret()
    if form_secret and (earlier := sent_forms.find(store(), form_secret)) and earlier.location:
        _say_again(earlier.message)
        return redirect(earlier.location, 303)
    return None


def acting_once(view: View) -> View:
    @wraps(view)
    def guarded(**arguments: Any) -> ResponseReturnValue:
        if (form_secret := _form_secret()) is None:
            return view(**arguments)
        g.form_secret, g.flashed = form_secret, []
        if earlier := sent_forms.claim(store(), form_secret):
            if earlier.location is None:
                g.is_repeat = True
                return view(**arguments)
            _say_again(earlier.message)
            return redirect(earlier.location, 303)
        try:
            response = make_response(view(**arguments))
        except Exception:
            sent_forms.release(store(), form_secret)
            raise
        if response.status_code == 303 and g.flashed:
            sent_forms.finish(store(), form_secret, response.location, " ".join(g.flashed))
        elif response.status_code == 200 and g.get("shows_secret"):
            sent_forms.finish(store(), form_secret, None, "")
        else:
            sent_forms.release(store(), form_secret)
        return response

    return guarded


def _note_message(_: Flask, message: str, category: str) -> None:
    g.setdefault("flashed", []).append(message)


def install(app: Flask) -> None:
    app.jinja_env.globals.update(once_value=_new_value, REPEATED=REPEATED)
    message_flashed.connect(_note_message, app)
