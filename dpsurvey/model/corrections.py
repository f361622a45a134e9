"""The words and the colour that can still be corrected once a survey has opened."""

import hashlib
from typing import Any

from dpsurvey.errors import InvalidInput
from dpsurvey.model.base import Frozen, Line, Paragraphs
from dpsurvey.model.languages import Language
from dpsurvey.model.survey import Colour, Survey

CORRECTABLE_WORDS = ("title", "description", "support_contacts")


class CorrectedWords(Frozen):
    """The words in one language. An empty translation falls back on the first language."""

    title: Line | None = None
    description: Paragraphs = ""
    support_contacts: Paragraphs = ""


class Corrections(Frozen):
    """It has no field for a question or a promise, so it cannot change one."""

    colour: Colour | None = None
    words: dict[Language, CorrectedWords] = {}  # noqa: RUF012

    @classmethod
    def of(cls, survey: Survey) -> "Corrections":
        """Return the corrections that would leave this survey as it is."""
        written: dict[str, Frozen] = {survey.language: survey, **(survey.translations or {})}
        words = {
            language: own.model_dump(include=set(CORRECTABLE_WORDS), exclude_none=True)
            for language, own in written.items()
        }
        return cls.parse({"colour": survey.colour, "words": words})

    @property
    def version(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def applied_to(self, survey: Survey) -> Survey:
        """Return the survey with this colour, and these words in the languages that are given."""
        fields: dict[str, Any] = {"colour": self.colour}
        translations = survey.definition().get("translations", {})
        for language, words in self.words.items():
            if language == survey.language:
                fields |= words.model_dump() | {"title": words.title or ""}
            elif language in translations:
                translations[language] |= {name: text or None for name, text in words}
            else:
                raise InvalidInput.at("language", "is not one of this survey's languages")
        return survey.changed(translations=translations, **fields)
