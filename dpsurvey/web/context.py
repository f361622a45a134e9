"""What views need from the running app."""

import pkgutil
from importlib import import_module

from flask import current_app

from dpsurvey.store import Store


def store() -> Store:
    found: Store = current_app.extensions["store"]
    return found


def import_views(package: str) -> None:
    """Import each module of a package, so that its routes are added to the blueprint."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")
