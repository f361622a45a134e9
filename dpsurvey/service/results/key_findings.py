"""What a report's first page says. It reads only the headlines that it is given."""

from collections.abc import Mapping
from dataclasses import dataclass

from dpsurvey.model.headlines import Headline
from dpsurvey.model.outline import Outline
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey

_PICKED = 4
_BACKGROUND = 5  # the rank of a question that probably only says who the respondents are


@dataclass(frozen=True)
class KeyFindings:
    headlines: dict[str, Headline | None]  # by question id, in order; None where there is no figure
    are_chosen: bool  # by the organiser
    opening: str
    comments: dict[str, str]


def _rank(survey: Survey, question: Question) -> int:
    """Guess from the definition how much a question matters. The lowest rank matters most."""
    is_named = bool(survey.headline_of(question.id))
    if not question.randomized:
        return 1 if is_named or question.combined else 4 if question.ordered else _BACKGROUND
    if question.is_follow_up:
        return 1 if is_named else 3
    if is_named or question.main_answer or question.bounds:
        return 0
    return 2 if question.ordered or question.multiple or question.happened else _BACKGROUND


def _picked(survey: Survey, headlines: Mapping[str, Headline | None]) -> list[str]:
    """Pick a few questions. A figure's size plays no part, as the largest tend to be overstated."""
    ranks = {name: _rank(survey, survey.by_id[name]) for name, own in headlines.items() if own}
    telling = {name for name, own in headlines.items() if own and own.figure.wording != "too_few"}
    ordered = sorted(ranks, key=ranks.__getitem__)
    main = [name for name in ordered if ranks[name] < _BACKGROUND] or ordered
    return ([name for name in main if name in telling] or main)[:_PICKED]


def key_findings(
    survey: Survey, outline: Outline, headlines: Mapping[str, Headline | None]
) -> KeyFindings:
    """`headlines` has each question whose results the report shows, in the survey's order."""
    # How many people chance put in an arm is no finding.
    headlines = {n: None if survey.by_id[n].assigned else own for n, own in headlines.items()}
    outline = outline.limited_to(headlines)
    names = [own.question for own in outline.findings] or _picked(survey, headlines)
    comments = {own.question: own.comment for own in outline.findings if own.comment}
    shown = {name: headlines[name] for name in names}
    return KeyFindings(shown, bool(outline.findings), outline.opening, comments)
