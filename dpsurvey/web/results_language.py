"""The language in which results are being written. It is English except on the public page.

The results have a gettext domain of their own. Python marks its messages with `say` and
`say_counted`, so that the form's catalogs, which look for `gettext`, do not collect them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from flask import g
from flask_babel import Domain, force_locale, get_domain

from dpsurvey.model.languages import own_language
from dpsurvey.model.survey import Survey

_RESULTS = Domain(domain="results")
say: Callable[..., str] = _RESULTS.gettext
say_counted: Callable[..., str] = _RESULTS.ngettext


@dataclass(frozen=True)
class Reading:
    """The tags of a page's languages. The first two are empty on the organiser's pages."""

    chosen: str = ""  # the one of the survey's languages that the reader asked for
    first: str = ""  # that of whatever the organiser did not translate
    ours: str = "en"  # that of the app's own text


def reading() -> Reading:
    found: Reading = g.get("reading", Reading())
    return found


@contextmanager
def reading_in(survey: Survey, chosen: str) -> Iterator[None]:
    """Write results in one of the survey's languages."""
    usual_domain = get_domain()
    g.reading = Reading(chosen, survey.language, own_language(chosen))
    _RESULTS.as_default()
    try:
        with force_locale(g.reading.ours):
            yield
    finally:
        usual_domain.as_default()
        del g.reading
