"""Counting what is left to translate, since opening a survey freezes its questions' words."""

from collections.abc import Iterator

from dpsurvey.model.survey import Survey
from dpsurvey.service.building.reading import work_of
from dpsurvey.service.building.work import Words, Work


def _texts(work: Work) -> Iterator[tuple[str, str, Words]]:
    """Go through the organiser's texts, each with its field's name and its part's translations."""
    for name in ("title", "description", "closing_words", "support_contacts"):
        yield getattr(work, name), name, work.words
    for part in work.parts():
        yield part.text, "text", part.words
        yield part.help, "help", part.words
    for entry in work.entries:
        for option in entry.options:
            yield option.label, "label", option.words


def untranslated(survey: Survey) -> dict[str, int]:
    """Count the texts that each further language lacks. One such as "18-24" needs no translation.

    A language that lacks none is left out.
    """
    work = work_of(survey)
    worded = [(name, words) for text, name, words in _texts(work) if any(map(str.isalpha, text))]
    counts = {
        language: sum(not words.get(language, {}).get(name) for name, words in worded)
        for language in work.languages
    }
    return {language: count for language, count in counts.items() if count}
