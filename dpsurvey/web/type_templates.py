"""What the pages know of each question type, all of which comes from the type's own template."""

from typing import Any

from flask import current_app

from dpsurvey.model.question_types import SETTINGS


def type_words(question_type: str) -> dict[str, Any]:
    """Return the words and macros of a question type's template, with defaults for the rest."""
    load = current_app.jinja_env.get_template
    default, own = (vars(load(f"questions/{n}.html").module) for n in ("default", question_type))
    return default | own


def settings() -> dict[str, tuple[str, str, list[str]]]:
    """Map each setting of any type to its label, its hint and the types that have it."""
    found: dict[str, tuple[str, str, list[str]]] = {}
    for name, own in SETTINGS.items():
        for setting in own:
            label, hint = type_words(name)["settings"][setting]
            _, _, types = found.setdefault(setting, (label, hint, []))
            types.append(name)
    return found
