"""A survey's links as they arrive: retyped in capitals, or with the end of a sentence on them."""

from urllib.parse import quote, urlencode

from flask import request

_STRAY = "/.,;:!?)]>'\"”’»。，） \t\u00a0\u200b"
# Anything else in a link, such as the id that a panel adds for its member, is left alone.
_OUR_PARAMETERS = ("invitation", "lang", "draw", "proof", "used", "earlier")


def has_other_parameters() -> bool:
    pairs = request.args.items(multi=True)
    return any(name.lower() not in _OUR_PARAMETERS or "?" in value for name, value in pairs)


def invitation() -> str:
    """Return the invitation's code. Codes are made of small letters and digits."""
    named = (value for name, value in request.values.items() if name.lower() == "invitation")
    # A panel may add its own parameters after a second question mark.
    return next(named, "").partition("?")[0].lower().rstrip(_STRAY)


def mended_address() -> str | None:
    """Return the address that was probably meant, if this is a survey's with a slip in it."""
    path = request.path.lower().rstrip(_STRAY)
    if not path.startswith("/s/") or path == request.path:
        return None
    ours = (pair for pair in request.args.items() if pair[0].lower() in _OUR_PARAMETERS)
    query = urlencode([(name, value.partition("?")[0]) for name, value in ours])
    return request.script_root + quote(path) + (f"?{query}" if query else "")
