"""The names of questions, answers, merges and levels, in the reader's language.

Results are always worked out from the survey in its first language, and only these names change.
A translated survey could give other numbers, because a scale's headline goes by its labels.
"""

from collections.abc import Iterable, Sequence
from typing import Self

from flask import has_request_context, request
from markupsafe import Markup

from dpsurvey.model.headlines import Headline
from dpsurvey.model.items import Value
from dpsurvey.model.levels import Level
from dpsurvey.model.merges import Merge, shortened
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.web.results_language import reading, say
from dpsurvey.web.typography import embedded


class Typed(str):
    """The organiser's text, translated if there is a translation, and the language it is in."""

    language: str

    @classmethod
    def of(cls, original: str, translation: str | None = None) -> Self:
        text = cls(translation or original)
        text.language = reading().chosen if translation else reading().first
        return text


def bdi(text: str, language: str = "", shown: str | None = None) -> Markup:
    """Mark text with its own direction and language. `shown` is the text cut short, if it is."""
    language = getattr(text, "language", "") or language
    is_other = language not in ("", reading().ours)
    start = Markup('<bdi lang="{}">').format(language) if is_other else Markup("<bdi>")
    return start + (shown or text) + Markup("</bdi>")


def title(survey: Survey) -> str:
    words = (survey.translations or {}).get(reading().chosen)
    return Typed.of(survey.title, words.title if words else None)


def text(question: Question) -> str:
    words = (question.translations or {}).get(reading().chosen)
    return Typed.of(question.text, words.text if words else None)


def everybody() -> str:
    """Name the row for all the people of a chart. Only the organiser's pages can be filtered."""
    is_private = has_request_context() and request.blueprint == "admin"
    return "All of these" if is_private and any(request.args.getlist("where")) else say("Everybody")


def level(survey: Survey, own: Level) -> str:
    words = (survey.translations or {}).get(reading().chosen)
    translation = ((words and words.levels) or {}).get(own.id)
    defaults = {
        "Strongest": say("Strongest"),
        "Strong": say("Strong"),
        "Moderate": say("Moderate"),
        "Light": say("Light"),
    }
    if own.label in defaults and not translation:
        return defaults[own.label]
    return Typed.of(own.label, translation)


def answer(question: Question, value: Value) -> str:
    """Name one of a question's choices, or one of the ways to give no answer."""
    if value in question.silences:
        silences = {
            "Not asked": say("Not asked"),
            "Prefer not to say": say("Prefer not to say"),
            "Left blank": say("Left blank"),
        }
        return silences[question.silence_labels[value]]
    if question.main_answer and value in (question.main_answer, question.baseline):
        return say("Yes") if value == question.main_answer else say("No")
    words = (question.translations or {}).get(reading().chosen)
    original = next((own.label for own in question.choices if own.id == value), "")
    return Typed.of(original, ((words and words.options) or {}).get(str(value)))


def quoted(label: str) -> str:
    return say("“%(text)s”", text=embedded(label))


def listed(names: Iterable[str]) -> str:
    return say(", ").join(map(embedded, names))


def members(question: Question, answers: Sequence[str]) -> str:
    """Name these options in their order, as in "A, B or C"."""
    *first, last = (answer(question, own.id) for own in question.choices if own.id in answers)
    if not first:
        return last
    return say("%(answers)s or %(last)s", answers=listed(first), last=embedded(last))


def merged(question: Question, answers: Sequence[str], label: str) -> str:
    """Name a merge, given its name in the first language. The organiser's own has no other."""
    if label == Merge(question=question.id, answers=tuple(answers)).name(question):
        return shortened(members(question, answers))
    return Typed.of(label)


def headline(survey: Survey, question: Question, top: Headline) -> str:
    """Name a headline's answers as a sentence does, with their quotation marks."""
    if top.all_but:
        return say("anything but %(answer)s", answer=quoted(answer(question, top.all_but)))
    options, named = members(question, top.answers), survey.headline_of(question.id)
    if not named or not top.answers[1:]:
        return quoted(options)
    name = merged(question, named.answers, named.name(question))
    if name == named.label != options:
        # The real answers are named too, so that the organiser's label cannot pass for one of them.
        return say("%(label)s (%(answers)s)", label=quoted(name), answers=options)
    return quoted(name)
