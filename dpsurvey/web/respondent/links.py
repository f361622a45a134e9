"""A survey's links as they arrive: retyped in capitals, or with the end of a sentence on them."""

from urllib.parse import quote

from flask import request

_STRAY = "/.,;:!?)]>'\"”’»。，） \t\u00a0\u200b"


def invitation() -> str:
    """Return the invitation's code. Codes are made of small letters and digits."""
    named = (value for name, value in request.values.items() if name.lower() == "invitation")
    return next(named, "").lower().rstrip(_STRAY)


def mended_address() -> str | None:
    """Return the address that was probably meant, if this is a survey's with a slip in it."""
    path = request.path.lower().rstrip(_STRAY)
    if not path.startswith("/s/") or path == request.path:
        return None
    query = quote(request.query_string, safe="%&=+")
    return request.script_root + quote(path) + (f"?{query}" if query else "")
