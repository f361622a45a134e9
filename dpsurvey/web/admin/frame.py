"""What the organiser's pages share: the blueprint, who may use what, and the tabs of a survey."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import Blueprint, render_template
from flask_login import current_user

from dpsurvey.model.survey import StoredSurvey
from dpsurvey.web.recording import READING

blueprint = Blueprint("admin", __name__)

View = TypeVar("View", bound=Callable[..., Any])

DRAFT = ("draft",)
STARTED = ("open", "closed")


@dataclass(frozen=True, order=True)
class Tab:
    place: int
    label: str
    endpoint: str
    states: tuple[str, ...]


_TABS: list[Tab] = []
OWNERS_ONLY: set[str] = set()
VIEWERS_TOO: set[str] = set()
LOGGED_BY_SERVICE: set[str] = set()


def tab(place: int, label: str, states: tuple[str, ...]) -> Callable[[View], View]:
    """List a view among a survey's tabs, while the survey is in one of these states."""

    def register(view: View) -> View:
        _TABS.append(Tab(place, label, f"admin.{view.__name__}", states))
        return view

    return register


def owners_only(view: View) -> View:
    """A viewer may GET any page, unless it is marked with this."""
    OWNERS_ONLY.add(f"admin.{view.__name__}")
    return view


def viewers_too(view: View) -> View:
    """Only an owner may POST, unless the view changes no survey and is marked with this."""
    VIEWERS_TOO.add(f"admin.{view.__name__}")
    return view


def logged_by_service(view: View) -> View:
    """Any change or download goes in the log, unless this says that its service puts it there."""
    LOGGED_BY_SERVICE.add(f"admin.{view.__name__}")
    return view


def may(endpoint: str, method: str = "GET") -> bool:
    """Whether the signed-in organiser may make this request. Templates can ask too."""
    if current_user.is_owner:
        return True
    return endpoint not in OWNERS_ONLY if method in READING else endpoint in VIEWERS_TOO


def survey_page(template: str, stored: StoredSurvey, **values: Any) -> str:
    """Render a template that extends admin/survey.html."""
    tabs = sorted(tab for tab in _TABS if stored.state in tab.states and may(tab.endpoint))
    return render_template(
        f"admin/{template}.html", stored=stored, survey=stored.survey, tabs=tabs, **values
    )
