"""Languages. An organiser may write in any that has a tag, and the app's own text comes in five."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any

from babel import Locale, UnknownLocaleError
from pydantic import BeforeValidator, Field

from dpsurvey.model.base import fault

OWN_LANGUAGES = ("en", "es", "zh", "fr", "ar")
MAX_TRANSLATIONS = 10
_TAG = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|[0-9]{3}))?", re.ASCII)
_SIMPLIFIED_CHINESE = ("zh-Hans", "zh-CN")


def language_names() -> dict[str, str]:
    """Map the tag of each language that can be named to its English name."""
    return {tag: name for tag, name in Locale("en").languages.items() if tag.isalpha()}


def language_tag(typed: str) -> str | None:
    """Return the usual spelling of a tag such as `pt_br`, or None if it names no language."""
    parts = _TAG.fullmatch(typed.replace("_", "-").lower())
    if not parts or parts[1] not in Locale("en").languages:
        return None
    language, script, region = parts.groups("")
    tag = "-".join(filter(None, [language, script.title(), region.upper()]))
    return "zh" if tag in _SIMPLIFIED_CHINESE else tag


def _checked(typed: Any) -> str:
    if not isinstance(typed, str) or not (tag := language_tag(typed)):
        raise fault("must be the tag of a language, such as en, es or pt-BR")
    return tag


Language = Annotated[
    str,
    BeforeValidator(_checked),
    Field(description="A language's tag, such as en or pt-BR. zh-CN and zh-Hans are read as zh."),
]


@lru_cache(maxsize=256)
def locale_of(tag: str) -> Locale | None:
    """Find how a language is written. For some, no more than their English name is known."""
    for candidate in (tag, tag.partition("-")[0]):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(candidate, sep="-")
    return None


def own_language(tag: str) -> str:
    """Return the language of the app's text beside this one, which is English if it has none."""
    primary = tag.partition("-")[0]
    return primary if primary in OWN_LANGUAGES else "en"


def english_name(tag: str) -> str:
    locale = locale_of(tag) if "-" in tag else None
    return (locale and locale.english_name) or Locale("en").languages[tag.partition("-")[0]]


def native_name(tag: str) -> str:
    """Return a language's name as its own readers write it."""
    locale = locale_of(tag)
    name = locale and (locale.display_name if "-" in tag else locale.language_name)
    return name[0].upper() + name[1:] if name else english_name(tag)


def direction(tag: str) -> str:
    """Return "rtl" for a language that is written from right to left, and otherwise "ltr"."""
    locale = locale_of(tag)
    return locale.text_direction if locale else "ltr"
