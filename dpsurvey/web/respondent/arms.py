"""Putting a respondent in arms, so that a reload keeps them and nothing stored can show them.

The arms follow from a random value, the draw, which the form carries and the server never stores.
They do not follow from the invitation, because whoever sent the links could then open each one and
learn that person's arm, which is in their report. static/arms.js keeps the draw for the tab, and
without scripts the first page moves to an address that has it.
"""

import hmac
import re
import secrets
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from flask import current_app, request

from dpsurvey.model.responses import report_of_not_asked
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.model.versions import Version


def _keyed(*parts: object) -> bytes:
    message = " ".join(map(str, parts)).encode(errors="replace")
    return hmac.digest(str(current_app.secret_key).encode(), message, "sha256")


def carried_draw() -> str | None:
    """Return the draw that came with this request. A program may send only a submission's id."""
    given = request.form.get("draw") or request.args.get("draw", "")
    if re.fullmatch("[0-9a-f]{1,20}", given):
        return given
    submission_id = request.form.get("submission_id")
    return _keyed("draw", submission_id).hex()[:20] if submission_id else None


def new_draw() -> str:
    return secrets.token_hex(10)


def arms_for(stored: StoredSurvey, draw: str) -> dict[str, str]:
    """Map each assigned question to an option. All are equally likely, and independent."""
    arms = {}
    for question in stored.survey.assigned_questions:
        number = int.from_bytes(_keyed("arm", stored.key, question.id, draw), "big")
        arms[question.id] = question.choices[number % len(question.choices)].id
    return arms


def as_query(chosen: Mapping[str, str]) -> str:
    """Name arms in the address of a preview. A respondent's address never does."""
    return urlencode({f"arm.{name}": arm for name, arm in chosen.items()})


def in_query(survey: Survey) -> dict[str, str]:
    """Return the arms that a preview's address names, and otherwise the first of each question."""
    chosen = {}
    for question in survey.assigned_questions:
        named, ids = request.args.get(f"arm.{question.id}", ""), list(question.labels())
        chosen[question.id] = named if named in ids else ids[0]
    return chosen


def settled_reports(version: Version, level: int) -> dict[str, Any]:
    """Return the reports that the arms settle, for a device to send with those that it makes.

    These are the arms, and "not asked" for the other arms' questions, randomized where those are.
    The server knows all of that, so drawing them here tells it nothing.
    """
    survey = version.survey
    absent = [own for own in survey.stored_questions if own.id not in version.by_id]
    reports = {own.id: report_of_not_asked(survey, own, level) for own in absent if not own.plain}
    return reports | dict(version.arms)
