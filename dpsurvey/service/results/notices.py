"""What pages and files say about who is counted in an analysis, and how they are weighted."""

from collections.abc import Iterator, Sequence

from dpsurvey.errors import Conflict
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Part, Selection
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.results import weighting
from dpsurvey.service.results.cohort import Cohort, Weighting
from dpsurvey.store import Store


def _who_is_counted(stored: StoredSurvey) -> str:
    """Word the conditions of the survey's cuts."""
    parts = (
        Part.where(stored.survey, [f"{own.question}={answer}" for answer in own.answers])
        for own in stored.cuts.only
    )
    return " and ".join(part.label for part in parts)


def _of_weights(survey: Survey, found: Weighting, names: Sequence[str]) -> Iterator[Caveat]:
    sample, by = found.sample, " and ".join(f"“{survey.by_id[name].text}”" for name in names)
    yield Caveat(
        kind="weighted",
        message=f"Weighted to the population by {by}. That makes all {sample.people:,.0f} "
        f"responses worth about {sample.effective_size:,.0f} (the design effect is "
        f"{sample.design_effect:.2f}).",
    )
    if found.trimmed:
        yield Caveat(
            kind="trimmed",
            message=f"The weights of {found.trimmed:,} of them are trimmed, so they no longer "
            "quite match the population. The intervals are widened to allow for that.",
        )
    for name, category in found.lumps.items():
        question, listed = survey.by_id[name], category.tolist()
        if joined := [f"“{r.label}”" for r in question.rows if listed.count(listed[r.outcome]) > 1]:
            yield Caveat(
                kind="weighted_together",
                message=f"The seal keeps {' and '.join(joined)} together, so they are weighted as "
                "one. The intervals do not allow for that.",
            )


def of_counting(stored: StoredSurvey, left_out: int | None = None) -> list[Caveat]:
    if not stored.cuts.only:
        return []
    message = f"This counts only people whose answer to {_who_is_counted(stored)}."
    message += "" if left_out is None else f" That leaves out {left_out:,}."
    return [Caveat(kind="counted", message=message)]


def of_filter(where: Part) -> list[Caveat]:
    message = f"Filtered to people whose answer to {where.label}."
    return [Caveat(kind="filtered", message=message)] if where.label else []


def of_unweighted_analysis(stored: StoredSurvey) -> list[Caveat]:
    """Word what holds for an analysis that never takes weights."""
    message = "Not weighted: this kind of analysis does not use the population counts."
    return [Caveat(kind="not_weighted", message=message)] if stored.study.weights else []


def of_cohort(cohort: Cohort, questions: Sequence[Question], weighted: bool = True) -> list[Caveat]:
    """Word what holds for these questions' results. With `weighted` off, no weights were used."""
    stored, weights = cohort.stored, cohort.stored.study.weights
    found = of_counting(stored, cohort.left_out) + of_filter(cohort.selection.where)
    if cohort.why_unweighted and cohort.responses:
        reason = cohort.why_unweighted.problems[0].message.removeprefix(weighting.CANNOT)
        found.append(Caveat(kind="not_weighted", message=f"Not weighted, because {reason}."))
    if cohort.weighting and weights:
        numbers = [stored.survey.number(q.id) for q in questions if not cohort.weights(q)]
        if weighted and len(numbers) < len(questions):
            found += _of_weights(stored.survey, cohort.weighting, list(weights.totals))
        if numbers:
            message = (
                f"Not weighted: question {', question '.join(map(str, numbers))}. The seal does "
                "not allow it, as too few of those who were asked share a weight."
            )
            found.append(Caveat(kind="not_weighted", message=message))
    return found


def of_study(store: Store, stored: StoredSurvey) -> list[Caveat]:
    """Say what the weights and the cuts do to the results, once the survey has any to show."""
    if stored.state == "draft" or stored.under_seal:
        return []
    questions = stored.survey.stored_questions
    try:
        cohort = Cohort(store, stored, Selection(weighted="if_possible"), questions)
    except Conflict as refusal:
        return [Caveat(kind="withheld", message=f"Withheld: {refusal.problems[0].message}.")]
    return of_cohort(cohort, questions)
