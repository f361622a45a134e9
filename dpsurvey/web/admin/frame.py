"""What the organiser's pages share: the blueprint, and the tabs of a survey."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import Blueprint, render_template

from dpsurvey.model.survey import StoredSurvey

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


def survey_page(template: str, stored: StoredSurvey, **values: Any) -> str:
    """Render a template that extends admin/survey.html."""
    tabs = sorted(tab for tab in _TABS if stored.state in tab.states)
    return render_template(
        f"admin/{template}.html", stored=stored, survey=stored.survey, tabs=tabs, **values
    )
