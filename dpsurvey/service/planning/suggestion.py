"""What the publishing form proposes, so that the usual survey needs only a confirmation."""

from collections.abc import Sequence
from dataclasses import dataclass

from dpsurvey.model.plan import Plan
from dpsurvey.model.releases import JOINT, Release
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.planning.forecasts import suggested_share
from dpsurvey.service.planning.needs import Need
from dpsurvey.service.planning.publication import Publication, keeps_ratio, serves
from dpsurvey.service.publishing.remainder import Remainder


@dataclass(frozen=True)
class Suggestion:
    questions: list[str]
    by: list[str]
    percent: str  # of the budget, for the joint release
    single_percent: str  # for a release of one question


def _as_planned(survey: Survey, plan: Plan) -> tuple[list[str], list[str], float]:
    """Return the plan's questions, its groups if the budget covers them, and its share."""
    planned = Publication(survey, plan, groups=True)
    check = serves(Need(survey, plan, plan.rarest)) if plan.rarest else keeps_ratio(survey, plan)
    by = [planned.by.id] if planned.by and check(planned) else []
    return [question.id for question in planned.questions if question.rows], by, planned.share


def _within(left: Remainder, share: float) -> str:
    return min(f"{100 * share:g}", left.percent, key=float)


def suggest(stored: StoredSurvey, releases: Sequence[Release], left: Remainder) -> Suggestion:
    """Propose the planned questions that are not yet published, or else all of them again.

    A survey with weights is split by a weighting question, which gives it weighted figures.
    """
    survey, weights = stored.survey, stored.study.weights
    questions, by, share = _as_planned(survey, survey.plan) if survey.plan else ([], [], 1.0)
    if not questions:
        questions, share = [q.id for q in survey.stored_questions if q.rows], 1.0
    # How many people chance put in each arm is not worth any budget.
    questions = [name for name in questions if not survey.by_id[name].assigned] or questions
    done = {release.question for release in releases if release.mechanism == JOINT}
    new = [name for name in questions if name not in done]
    questions = new or questions
    weighting = [q.id for q in survey.splitting_questions if weights and q.id in weights.totals]
    if weighting and not set(by) & set(weighting) and questions != weighting[:1]:
        by = [*by, weighting[0]]
    return Suggestion(questions, by, _within(left, share), _within(left, suggested_share(survey)))
