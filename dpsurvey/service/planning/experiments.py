"""Forecasting how small a gap an experiment can find, between arms or between two versions."""

import math
from collections.abc import Iterator
from functools import lru_cache

from pydantic import Field

from dpsurvey.analysis.gap_power import Side, gap_power
from dpsurvey.analysis.planning import least_enough
from dpsurvey.model.base import Frozen
from dpsurvey.model.plan import Plan
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.model.wording import CLEAR_P
from dpsurvey.service.planning.follow_ups import shares_asked
from dpsurvey.service.planning.margins import offered_mix
from dpsurvey.service.results import versions

_STEPS = 1000  # Gaps are found to a tenth of a point.
_MOST_PEOPLE = 10**9


class GapForecast(Frozen):
    """The first side's true share is `expected_share`, and the second's lies towards the middle."""

    assigned: str
    questions: list[str] = Field(
        description="One question, compared between two arms; or two versions, any plain one first."
    )
    smallest_gap: float | None = Field(
        description="The smallest gap that is found with the plan's power; null if none is."
    )
    power: float = Field(description="For a gap as large as that from `baseline` to `detect`.")
    people_for_power: int | None = Field(description="For the same gap, in all arms together.")


def planned_gap(plan: Plan) -> float:
    """Return the gap that the plan wants to find, as far as there is room for it."""
    return min(abs(plan.detect - plan.baseline), _room(plan))


def _room(plan: Plan) -> float:
    return max(plan.expected_share, 1 - plan.expected_share)


@lru_cache(maxsize=256)
def _figures(
    first: Side, second: Side, tests: int, fewest: int, plan: Plan
) -> tuple[float | None, float, int | None]:
    """Holm's method gives each of several tests at least its even part of the error."""
    start = plan.expected_share

    def power(people: int, gap: float) -> float:
        if people * min(own.part * own.asked for own in (first, second)) < fewest:
            return 0.0
        shares = (start, start + gap if start <= 0.5 else start - gap)
        return gap_power(first, second, people, shares, CLEAR_P / tests)

    most, gap = math.floor(_room(plan) * _STEPS), planned_gap(plan)
    least = least_enough(lambda steps: power(plan.people, steps / _STEPS) >= plan.power, most)
    needed = least_enough(lambda people: power(people, gap) >= plan.power, _MOST_PEOPLE)
    return least / _STEPS if least else None, power(plan.people, gap), needed


def _side(survey: Survey, question: Question, part: float, asked: float) -> Side:
    """Describe a question in some arms. A plain number counts as a yes/no, the most it can vary."""
    item = question.items[0]
    answers = item.answers if question.rows else 2
    epsilons, mix = tuple(survey.epsilons(item)), tuple(offered_mix(survey))
    return Side(part, asked, epsilons, mix, answers, answers + len(item.silences))


def _tests(question: Question) -> int:
    """Count the answers that are compared. The second of two only mirrors the first."""
    count = len(question.choices) if question.categorical else 1
    return 1 if count == 2 and not question.multiple else count


def _of_assigned(survey: Survey, plan: Plan, assigned: Question) -> Iterator[GapForecast]:
    in_arm = {arm: shares_asked(survey, plan, {assigned.id: arm}) for arm in assigned.labels()}
    asked = {
        question.id: {arm: own[question.id] for arm, own in in_arm.items() if own[question.id]}
        for question in survey.stored_questions
    }

    def forecast(questions: list[Question], sides: list[Side], tests: int) -> GapForecast:
        first, second = sides
        smallest, power, needed = _figures(first, second, tests, survey.fewest_shown, plan)
        return GapForecast(
            assigned=assigned.id,
            questions=[own.id for own in questions],
            smallest_gap=smallest,
            power=power,
            people_for_power=needed,
        )

    def whole_side(question: Question) -> Side:
        shares = asked[question.id].values()
        return _side(survey, question, len(shares) / len(in_arm), sum(shares) / len(shares))

    # Each question is paired with the first free one like it in the other arms.
    paired: set[tuple[str, frozenset[str]]] = set()
    for one, other in versions.pairs(survey):
        ours, theirs = frozenset(asked[one.id]), frozenset(asked[other.id])
        marks = {(one.id, theirs), (other.id, ours)}
        if ours and theirs and ours.isdisjoint(theirs) and paired.isdisjoint(marks):
            paired |= marks
            pair = sorted((one, other), key=lambda own: own.randomized)
            yield forecast(pair, list(map(whole_side, pair)), _tests(one))
    for question in survey.stored_questions:
        shares = sorted(asked[question.id].values())
        if len(shares) > 1 and not question.assigned:
            sides = [_side(survey, question, 1 / len(in_arm), own) for own in shares[:2]]
            yield forecast([question], sides, _tests(question) * math.comb(len(shares), 2))


def forecasts(survey: Survey, plan: Plan) -> list[GapForecast]:
    return [own for q in survey.assigned_questions for own in _of_assigned(survey, plan, q)]
