"""The organiser's text in further languages. Each part of a survey carries its own translations.

A translation changes only words, so all languages share their ids, results and budget. Whatever is
not translated is shown in the survey's first language.
"""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator

from dpsurvey.model.base import Frozen, Identifier, Line, Paragraphs, Prompt, fault
from dpsurvey.model.languages import MAX_TRANSLATIONS, Language


class SurveyWords(Frozen):
    title: Line | None = None
    description: Paragraphs | None = None
    closing_words: Paragraphs | None = None
    support_contacts: Paragraphs | None = None
    levels: dict[Identifier, Line] | None = None


class QuestionWords(Frozen):
    text: Prompt | None = None
    help: Prompt | None = None
    options: dict[Line, Line] | None = None


class SectionWords(Frozen):
    title: Line | None = None
    description: Paragraphs | None = None


class GridWords(Frozen):
    text: Prompt | None = None


class NoteWords(Frozen):
    text: Paragraphs | None = None


def _few_enough(translations: Any) -> Any:
    if isinstance(translations, dict) and len(translations) > MAX_TRANSLATIONS:
        raise fault(f"the limit is {MAX_TRANSLATIONS}")
    return translations


_Words = TypeVar("_Words", bound=Frozen)
Translations = Annotated[
    dict[Language, _Words] | None,
    BeforeValidator(_few_enough),
    AfterValidator(lambda translations: translations or None),
]


def translated(part: dict[str, Any], language: str) -> dict[str, Any]:
    """Return part of a definition, and all the parts in it, in one of its other languages."""
    own = {name: value for name, value in part.items() if name != "translations"}
    for name, words in part.get("translations", {}).get(language, {}).items():
        if isinstance(words, dict):  # the labels of options or levels, by their ids
            listed = own.get(name, ())
            words = [one | {"label": words.get(one["id"], one["label"])} for one in listed]
        if words:
            own[name] = words
    for name in own.keys() & {"questions", "sections", "grids", "notes"}:
        own[name] = [translated(inner, language) for inner in own[name]]
    return own
