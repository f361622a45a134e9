"""The language of a respondent's page, and the direction of the organiser's text on it."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from flask import Flask, g, request
from flask_babel import force_locale
from markupsafe import Markup, escape

from dpsurvey.model.languages import direction, language_tag, native_name, own_language
from dpsurvey.web.markdown import markdown


def chosen_language(offered: Sequence[str]) -> str:
    """Go by the address, then by the browser's setting, and otherwise take the first on offer."""
    # A panel may add its own parameters after a second question mark.
    named = language_tag(request.args.get("lang", "").partition("?")[0].rstrip("."))
    if named in offered:
        return str(named)
    by_language = {tag.partition("-")[0]: tag for tag in reversed(offered)}
    for wanted in map(language_tag, request.accept_languages.values()):
        if wanted in offered:
            return str(wanted)
        if wanted and (near := by_language.get(wanted.partition("-")[0])):
            return near
    return offered[0]


@contextmanager
def writing_in(language: str) -> Iterator[None]:
    """Have templates write the app's text in this language, or in English if it has none."""
    g.page_language = language
    with force_locale(own_language(language)):
        yield


def html_tag(language: str) -> str:
    return "zh-Hans" if language == "zh" else language


def _direction_of(text: str, of_page: str) -> str:
    """Judge by the words, because a sentence may well start with a name in another script."""
    firsts = [next((own for own in word if own.isalpha()), "") for word in text.split()]
    to_left = [unicodedata.bidirectional(own) in ("R", "AL") for own in firsts if own]
    if not to_left:
        return of_page
    is_rtl = any(to_left) if of_page == "rtl" else 2 * sum(to_left) >= len(to_left)
    return "rtl" if is_rtl else "ltr"


def _marks(text: str) -> Markup:
    """Return the attributes that the text needs where it differs from the app's text around it."""
    language = g.get("page_language", "en")
    own = _direction_of(text, direction(language))
    if own_language(language) != language.partition("-")[0]:
        return Markup(' lang="{}" dir="{}"').format(language, own)
    return Markup(f' dir="{own}"' if own != direction(language) else "")


def typed(text: str) -> Markup:
    """Show a line of the organiser's in its own direction, without turning the layout round."""
    marks = _marks(text)
    return Markup("<span{}>{}</span>").format(marks, text) if marks else escape(text)


def written(text: str | None) -> Markup:
    """Show the organiser's Markdown, if there is any."""
    box = Markup('<div class="written"{}>{}</div>')
    return box.format(_marks(text), markdown(text)) if text else Markup()


def install(app: Flask) -> None:
    app.jinja_env.filters.update(typed=typed, written=written, html_tag=html_tag)
    app.jinja_env.filters.update(
        direction=direction, native_name=native_name, own_language=own_language
    )
