"""The closing date as it is typed and shown: in the organiser's time zone, never the server's."""

from datetime import UTC, datetime
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from babel.dates import format_datetime, format_timedelta
from flask import request

from dpsurvey.errors import InvalidInput, Refusal
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin import fields
from dpsurvey.web.context import actor, store
from dpsurvey.web.http.page_words import sentences

_REGIONS = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
_known_zones = cache(available_timezones)


def _zones(chosen: str) -> list[tuple[str, str]]:
    names = (n for n in _known_zones() if n.startswith(_REGIONS) or n in ("UTC", chosen))
    return [("", "Choose yours"), *((name, name.replace("_", " ")) for name in sorted(names))]


def written(moment: datetime) -> str:
    """Write a moment with its own offset from UTC."""
    return format_datetime(moment, "EEEE d MMMM y 'at' HH:mm '(UTC'xxx')'", locale="en")


def in_words(moment: datetime) -> str:
    """Write a moment, and say how far off it is."""
    distance = format_timedelta(
        moment - datetime.now(UTC), threshold=2, add_direction=True, locale="en"
    )
    return f"{written(moment)}, {distance}"


def _typed(text: str, zone: str) -> datetime:
    try:
        local = datetime.strptime(text, "%Y-%m-%dT%H:%M")
    except ValueError:
        raise InvalidInput.at("closes_at", "must be a date and a time") from None
    if zone not in _known_zones():
        raise InvalidInput.at("zone", "choose the one that this time is in")
    moment = local.replace(tzinfo=ZoneInfo(zone))
    if _clock_change(moment) < 0:
        message = f"there is no {local:%H:%M} on that day, because the clocks go forward"
        raise InvalidInput.at("closes_at", message)
    return moment


def _clock_change(moment: datetime) -> float:
    """Return more than 0 for a time that happens twice, and less for one that is skipped."""
    first, second = (moment.replace(fold=fold).utcoffset() for fold in (0, 1))
    assert first is not None and second is not None
    return (first - second).total_seconds()


def save(slug: str) -> str:
    """Set or remove the closing date as the form asks, and return a sentence that repeats it."""
    form, text = request.form, request.form.get("closes_at", "")
    if form.get("date") == "remove":
        wanted = None
    else:
        # A request with no field for the zone is from a page of the first release.
        wanted = _typed(text, form["zone"]) if "zone" in form else fields.moment(text)
    if not (saved := life_cycle.set_closing_date(store(), slug, wanted, actor()).survey.closes_at):
        return "The survey has no closing date."
    said = f"The survey will close on {in_words(saved)}."
    if isinstance(wanted, datetime) and "zone" in form:
        said += f" That is the time in {form['zone'].replace('_', ' ')}."
        if _clock_change(wanted):
            said += f" The clocks go back that day, and this is the first {wanted:%H:%M}."
    return said


def shown(stored: StoredSurvey, refusal: Refusal | None) -> dict[str, Any]:
    """Return what admin/closing_date.html needs."""
    closes_at, problems = stored.survey.closes_at, refusal.problems if refusal else ()
    faults = {problem.field: sentences(Refusal(problem))[0] for problem in problems}
    if life_cycle.is_past(closes_at):
        faults.setdefault("closes_at", "The closing date has passed. Change it or remove it.")
    typed = {name: request.form.get(name, "") if refusal else "" for name in ("closes_at", "zone")}
    words = in_words(closes_at) if closes_at else None
    return {"words": words, "typed": typed, "faults": faults, "zones": _zones(typed["zone"])}
