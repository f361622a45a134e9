"""What a survey must be able to tell, worked out from the organiser's answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis import planning
from dpsurvey.analysis.tally import Design
from dpsurvey.model.levels import Level
from dpsurvey.model.plan import Plan
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import MIN_SEALED_SUBGROUP, Survey
from dpsurvey.service.planning.margins import (
    MARGIN_RATIO,
    dashboard_margin,
    design_of,
    kind_of,
    level_mix,
    to_publish,
)
from dpsurvey.service.planning.wording import points

# At this part of a share, the interval leaves out zero in about four surveys of five.
_PART_OF_RAREST = 2 / 3
_WIDEST_MARGIN = 0.10
GROUP_MARGIN = planning.USELESS_MARGIN


def wanted_margin(rarest: float) -> float:
    return min(_PART_OF_RAREST * rarest, _WIDEST_MARGIN)


def rough_margin(rarest: float) -> float:
    """Return the widest margin that misses the need but still shows the thing to be uncommon."""
    return min(2 * rarest, planning.USELESS_MARGIN)


def least_group(plan: Plan) -> int:
    """Return the size of the smallest subgroup that any design could report on."""
    plain, share = Design.of_epsilons([None], 2), plan.rarest or plan.expected_share
    people = planning.people_for_margin(plain, np.ones(1), share, GROUP_MARGIN / MARGIN_RATIO)
    return max(people or 0, MIN_SEALED_SUBGROUP)


def planned_group(plan: Plan) -> int | None:
    """Return the size of the smallest group, unless it is so small that it must be left out."""
    size = plan.smallest_group
    return size if size and least_group(plan) <= size < plan.people else None


def in_words(plan: Plan, rarest: float) -> str:
    group = f", and {points(GROUP_MARGIN)} in the smallest group" if planned_group(plan) else ""
    return f"{points(wanted_margin(rarest))} or better{group}"


def sensitive_questions(survey: Survey, plan: Plan) -> list[Question]:
    """List the stored questions that are randomized, or were until the plain design was applied."""
    return [q for q in survey.stored_questions if q.randomized or q.id in (plan.made_plain or ())]


@dataclass(frozen=True)
class Need:
    """The margins that every sensitive question must have if its true share is `rarest`."""

    survey: Survey
    plan: Plan
    rarest: float

    @property
    def questions(self) -> list[Question]:
        """List the questions that the need is about: the sensitive ones, or else all.

        A number has no rare answer, so it counts only if there is nothing else.
        """
        found = sensitive_questions(self.survey, self.plan) or list(self.survey.stored_questions)
        return [question for question in found if question.categorical] or found

    @property
    def limits(self) -> dict[int, float]:
        """Map everybody, and the smallest group, by their size to the widest margin allowed."""
        group = planned_group(self.plan)
        everybody = {self.plan.people: wanted_margin(self.rarest)}
        return everybody | ({group: GROUP_MARGIN} if group else {})

    def _kinds(self) -> Iterator[tuple[Question, float]]:
        """Yield a question of each kind, and how many times wider publishing makes its margin."""
        public = {question.id for question in to_publish(self.survey, self.plan)}
        for question in {(kind_of(q), q.id in public): q for q in self.questions}.values():
            yield question, MARGIN_RATIO if question.id in public else 1

    def is_met_by(self, levels: Sequence[Level]) -> bool:
        """Return whether these levels meet the need, given the budget that would be proposed."""
        return all(
            ratio * dashboard_margin(levels, question, people, self.rarest) <= limit
            for question, ratio in self._kinds()
            for people, limit in self.limits.items()
        )

    def people_for(self, levels: Sequence[Level], margin: float) -> int:
        """Count the people that these levels take for a margin, given the proposed budget."""
        mix = level_mix(levels)
        return max(
            planning.people_for_margin(design_of(levels, q), mix, self.rarest, margin / ratio) or 0
            for q, ratio in self._kinds()
        )
