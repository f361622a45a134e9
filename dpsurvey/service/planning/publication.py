"""The margins of all that a plan publishes, and the checks that a budget for it must pass."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from dpsurvey.analysis.planning import expected_margin
from dpsurvey.errors import InvalidInput
from dpsurvey.model.plan import Plan
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import MIN_SHARE, JointRequest
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import margins, needs
from dpsurvey.service.publishing.joint.layout import plan_joint


def splitting_question(survey: Survey, plan: Plan) -> Question | None:
    """Pick the plain question that stands for the groups, if the plan reports on any."""
    sensitive = plan.made_plain or ()
    found = (q for q in survey.splitting_questions if q.id not in sensitive)
    return next(found, None) if needs.planned_group(plan) else None


class Publication:
    """All that a plan publishes in its last round, on the budget that the survey has.

    Plain numbers cannot be in a joint release, so each is left an even part of the budget. With
    `groups`, results are also split by the question that stands for them, if there is one.
    """

    def __init__(self, survey: Survey, plan: Plan, groups: bool = False) -> None:
        self.survey, self.plan = survey, plan
        self.questions = margins.to_publish(survey, plan)
        self._sizes = margins.level_sizes(survey, plan.people)
        ids = tuple(question.id for question in self.questions if question.rows)
        part = 10_000 * len(ids) // (plan.rounds * max(len(self.questions), 1))
        self.share = max(part / 10_000, MIN_SHARE)
        self.by = splitting_question(survey, plan) if groups else None
        if self.by and not set(ids) - {self.by.id}:
            self.by = None
        self._joint = None
        if ids:
            by = (self.by.id,) if self.by else ()
            request = JointRequest(share=self.share, questions=ids, by=by)
            # It is refused if the noise would be too large to draw, and then it tells nothing.
            with suppress(InvalidInput):
                self._joint = plan_joint(survey, request, self._sizes, margins.spent(survey, plan))

    def audiences(self, question: Question) -> list[int]:
        """List how many people the question's results are about: all, and the smallest group."""
        if question not in self.questions:
            return []
        is_split = self.by and question.rows and question.id != self.by.id
        group = needs.planned_group(self.plan) if is_split else None
        return [self.plan.people, *([group] if group else [])]

    def margin(self, question: Question, share: float, people: int) -> float:
        if not question.rows:
            return margins.released_margin(self.survey, self.plan, question, margins.MIDDLE)
        if self._joint is None:
            return 1.0
        if people == self.plan.people:
            return self._joint.margin(question, share)
        return self._joint.margin(question, share, by=self.by, people=people)


Check = Callable[[Publication], bool]


def _within(
    survey: Survey, plan: Plan, shares: set[float], allowed: dict[int, float], slack: float
) -> Check:
    """Make a check that each margin keeps MARGIN_RATIO, or is `allowed` for so many people."""
    mix = np.array(margins.level_sizes(survey, plan.people)) / plan.people
    limits: dict[object, float] = {}

    def limit(question: Question, share: float, people: int) -> float:
        if not question.rows:
            return slack * margins.MARGIN_RATIO * margins.least_mean_margin(survey, plan, question)
        if (key := (margins.kind_of(question), share, people)) not in limits:
            design = margins.design_of(survey.levels, question)
            limits[key] = margins.MARGIN_RATIO * expected_margin(design, people * mix, share)
        return slack * max(limits[key], allowed.get(people, 0))

    return lambda published: all(
        published.margin(question, share, people) <= limit(question, share, people)
        for share in sorted(shares)
        for question in published.questions
        for people in published.audiences(question)
    )


def keeps_ratio(survey: Survey, plan: Plan, slack: float = 1) -> Check:
    """Check for MARGIN_RATIO at true shares of 10%, 90% and the expected one."""
    return _within(survey, plan, {0.1, 0.9, plan.expected_share}, {}, slack)


def serves(need: needs.Need) -> Check:
    """Check that the need is met, or MARGIN_RATIO where the levels do not leave room for that."""
    return _within(need.survey, need.plan, {need.rarest}, need.limits, 1)
