"""Where templates and static files are, and the hashes that pin scripts."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from flask import Flask, url_for

_PACKAGE = Path(__file__).resolve().parent.parent
# They are inside the package once it is installed, and beside it in a checkout.
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
TEMPLATES = _ROOT / "templates"
STATIC = _ROOT / "static"
TRANSLATIONS = _PACKAGE / "translations"


@cache
def _digest(name: str) -> bytes:
    return hashlib.sha384((STATIC / name).read_bytes()).digest()


def integrity(name: str) -> str:
    """Return a script's Subresource Integrity hash. The browser runs it only if that matches."""
    return f"sha384-{base64.b64encode(_digest(name)).decode()}"


def asset(name: str) -> str:
    """Return a file's address, which changes with its content so that caches never go stale."""
    return url_for("static", filename=name, v=_digest(name).hex()[:8])


def install(app: Flask) -> None:
    app.jinja_env.globals.update(asset=asset, integrity=integrity)
