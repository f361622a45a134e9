"""Finding questions that would tell more, and give less away, if they were combined."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby
from textwrap import shorten
from typing import Any

import numpy as np
from pydantic import Field

from dpsurvey.analysis import planning
from dpsurvey.analysis.tally import Design
from dpsurvey.errors import Conflict
from dpsurvey.model.base import Frozen
from dpsurvey.model.languages import own_language
from dpsurvey.model.layout import section_ids
from dpsurvey.model.plan import Plan
from dpsurvey.model.questions import MAX_QUESTIONS, Question
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning.margins import level_mix
from dpsurvey.service.planning.switching import replanned
from dpsurvey.service.planning.wording import named, points

# Respondents see a combined question's text. These translations are model-made.
_NAMES = {
    "en": {"any_of": "Any of these", "score": "Total score"},
    "es": {"any_of": "Alguna de estas", "score": "Puntuación total"},
    "zh": {"any_of": "以下任何一项", "score": "总分"},
    "fr": {"any_of": "Au moins une de ces situations", "score": "Score total"},
    "ar": {"any_of": "أي مما يلي", "score": "المجموع الكلي"},
}


class Combination(Frozen):
    """A combined question to add. Margins are on the dashboard; a score's are of its range."""

    sources: list[str]
    question: dict[str, Any] = Field(
        description="Its definition, to go after the last source, or after its grid."
    )
    margin: float
    margin_apart: float = Field(description="From the sources' own reports, at the same levels.")
    margin_apart_as_private: float = Field(
        description="The same, if together they gave away no more than the combined question."
    )
    finding: str
    rule: str = Field(description="How its answer would follow from theirs.")


def _runs(survey: Survey) -> Iterator[Sequence[Question]]:
    """Find neighbouring randomized questions that have the same answers and the same audience."""
    used = {name for question in survey.questions for name in question.sources}
    sections = dict(zip(survey.by_id, section_ids(survey.questions), strict=True))

    def likeness(q: Question) -> object:
        fits = q.stored and q.randomized and not q.combined and (q.main_answer or q.ordered)
        return (q.choices, q.clauses, sections[q.id], q.grid) if fits and q.id not in used else None

    for alike, run in groupby(survey.questions, likeness):
        if alike and len(questions := list(run)) > 1:
            yield questions


def _definition(survey: Survey, sources: Sequence[Question]) -> dict[str, Any]:
    of: list[object] = [{"question": q.id, "answers": q.happened} for q in sources]
    kind = "any_of"
    if not sources[0].happened:
        kind, of = "score", [q.id for q in sources]
    name = next(own for n in count(1) if (own := f"{kind}_{n}") not in survey.by_id)

    def text(language: str) -> str:
        texts = " / ".join(survey.in_language(language).by_id[q.id].text for q in sources)
        return shorten(f"{_NAMES[own_language(language)][kind]}: {texts}", 300, placeholder=" …")

    definition: dict[str, Any] = {"id": name, "type": kind, "text": text(survey.language), "of": of}
    if survey.translations:
        definition["translations"] = {own: {"text": text(own)} for own in survey.translations}
    return definition


def _suggestion(survey: Survey, plan: Plan, sources: Sequence[Question]) -> Combination:
    sizes, many = plan.people * level_mix(survey.levels), len(sources)
    epsilons = np.array([level.epsilon for level in survey.levels])
    counted = len(sources[0].happened)
    share = (plan.rarest or plan.expected_share) if counted else 0.5

    def apart(own: Sequence[float]) -> float:
        designs = [Design.of_epsilons(own, q.items[0].outcomes) for q in sources]
        if counted:
            return planning.margin_of_any(designs, counted, sizes, share)
        return planning.margin_of_sum(designs, len(sources[0].choices), sizes)

    margin = planning.expected_margin(Design.of_epsilons(epsilons.tolist(), 2), sizes, share)
    as_now, as_private = apart(epsilons.tolist()), apart((epsilons / many).tolist())
    if counted:
        gain = f"“any of these” would have a margin of {points(margin)} instead of {points(as_now)}"
    else:
        gain = (
            f"a total score would have a margin of {points(margin)} in 100. Their {many} reports "
            f"give {points(as_now)}, or {points(as_private)} if they were as private"
        )
    definition = _definition(survey, sources)
    added = survey.changed(questions=[*survey.definition()["questions"], definition])
    return Combination(
        sources=[q.id for q in sources],
        question=definition,
        margin=margin,
        margin_apart=as_now,
        margin_apart_as_private=as_private,
        finding=f"If {named(survey, sources)} are about one matter, {gain}. Storing only that "
        "also reveals less about each person, but then they have no results of their own.",
        rule=added.questions[-1].explanation,
    )


def suggestions(survey: Survey) -> list[Combination]:
    if survey.plan is None or len(survey.questions) >= MAX_QUESTIONS:
        return []
    return [_suggestion(survey, survey.plan, run) for run in _runs(survey)]


def combined(survey: Survey, sources: Sequence[str], store_sources: bool) -> Survey:
    """Add the combined question that is suggested for these sources."""
    is_there = any(question.sources == tuple(sources) for question in survey.questions)
    if is_there and all(survey.by_id[name].stored == store_sources for name in sources):
        return survey
    found = next((own for own in suggestions(survey) if own.sources == list(sources)), None)
    if found is None or survey.plan is None:
        raise Conflict.at("sources", "the questions have changed; look at the plan again")
    unstored = () if store_sources else sources
    questions = [
        q.model_dump() | ({"stored": False} if q.id in unstored else {}) for q in survey.questions
    ]
    place, grid = survey.number(sources[-1]), survey.by_id[sources[-1]].grid
    place += sum(bool(grid) and own.grid == grid for own in survey.questions[place:])
    questions.insert(place, found.question)
    publish = survey.plan.publish
    if publish and not set(publish).isdisjoint(sources):
        publish = (*(name for name in publish if name not in unstored), found.question["id"])
    return survey.changed(questions=questions, plan=replanned(survey.plan, publish=publish))
