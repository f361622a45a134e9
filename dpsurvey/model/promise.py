"""The numbers in a survey's privacy promise. Pages show these, and work out none themselves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dpsurvey.model import links, versions
from dpsurvey.model.levels import Level
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.accounting import as_decimal
from dpsurvey.privacy.randomized_response import keep_rate, other_rate

# Past odds of 1,000 to 1 a bound is true but says next to nothing, and pages say so.
WEAK_EPSILON = math.log(1000)
_LARGEST_ODDS = 10**6
# Only up to these do pages say that results "say little" about a person.
_SMALL_ODDS, _SMALL_DELTA = 3, 1e-5


def _round_up(number: float, decimals: int) -> float:
    # The allowance is for floating-point error only: e ** ln(3) must stay 3.
    return float(math.ceil(number * 10**decimals * (1 - 1e-14)) / 10**decimals)


def odds_bound(epsilon: float) -> float | None:
    """Return e ** epsilon, rounded up so that it stays a bound, or None if it is over a million."""
    if epsilon > math.log(_LARGEST_ODDS):
        return None
    odds = math.exp(epsilon)
    return _round_up(odds, 2 if odds < 1.5 else 1 if odds < 10 else 0)


def epsilon_bound(epsilon: float) -> float:
    return _round_up(epsilon, 2)


def suspicion_bound(epsilon: float) -> float:
    """Return how many in 100 a suspicion of 1 in 10 can grow to, rounded up."""
    in_100 = 100 / (1 + 9 * math.exp(-epsilon))
    return _round_up(in_100, 0 if in_100 < 99 else 1)


def times_in_100(chance: float) -> float:
    """Round a chance to so many in 100, but never up to 100, which would claim certainty."""
    decimals = 0
    while round(100 * chance, decimals) >= 100 and decimals < 6:
        decimals += 1
    return round(100 * chance, decimals)


def _one_in(chance: Fraction) -> int:
    return min(math.floor(1 / chance), 10**12)


@dataclass(frozen=True)
class Promise:
    """The protection that one level of one survey gives a respondent."""

    survey: Survey
    level: Level

    @cached_property
    def randomized_items(self) -> int:
        return sum(item.randomized for item in self.survey.items)

    @cached_property
    def _versions(self) -> list[versions.Version] | None:
        return versions.all_versions(self.survey) if self.survey.assigned_questions else None

    def _most_items(self, questions: Sequence[Question]) -> int:
        """Count the items of these questions in the arms that have most.

        The arm is plain, and another arm's question is "not asked" whatever a person answers.
        """
        if self._versions is None:
            return sum(len(own.items) for own in questions)
        return max(sum(len(q.items) for q in questions if q.id in v.by_id) for v in self._versions)

    @cached_property
    def total_epsilon(self) -> float:
        """Return the epsilon of all of one person's randomized answers together."""
        randomized = [own for own in self.survey.stored_questions if own.randomized]
        return self._most_items(randomized) * self.level.epsilon

    @cached_property
    def fewest_outcomes(self) -> int:
        """Count the outcomes of the smallest randomized item, which has the highest keep rate."""
        return min((item.outcomes for item in self.survey.items if item.randomized), default=2)

    @property
    def highest_keep_rate(self) -> float:
        return times_in_100(keep_rate(self.level.epsilon, self.fewest_outcomes))

    @property
    def has_other_rates(self) -> bool:
        """Return whether some randomized item is kept less often than `highest_keep_rate`."""
        items = self.survey.items
        return any(own.randomized and own.outcomes != self.fewest_outcomes for own in items)

    @property
    def failure_odds(self) -> int:
        """Return delta as "1 in so many", rounded so that failure never looks less likely."""
        return _one_in(as_decimal(self.survey.delta))

    @property
    def has_weak_limit(self) -> bool:
        """Return whether the publication limit is past odds of 1,000, or fails once in 1,000."""
        return self.level.budget > WEAK_EPSILON or self.survey.delta >= 0.001

    @property
    def releases_say_little(self) -> bool:
        odds = odds_bound(self.level.budget) or math.inf
        return odds <= _SMALL_ODDS and self.survey.delta <= _SMALL_DELTA

    @cached_property
    def has_costlier_questions(self) -> bool:
        """Return whether one question's answer can change several randomized items."""
        protected = (own for own in self.survey.questions if not own.plain)
        return any(self.question_epsilon(own) > self.level.epsilon for own in protected)

    def keep_rate(self, question: Question) -> float:
        return times_in_100(keep_rate(self.level.epsilon, question.items[0].outcomes))

    def linked_to(self, question: Question) -> list[Question]:
        """List the other stored questions whose answers can change when this one's does."""
        changing = links.changing_with(self.survey.questions, question)
        return [other for other in changing if other.stored and other.id != question.id]

    def only_follow_ups(self, question: Question) -> bool:
        """Return whether the linked questions are all asked, and shown because of this one."""
        later = {own.id for own in links.affected_by(self.survey.questions, [question.id])}
        return all(own.id in later and not own.combined for own in self.linked_to(question))

    def question_epsilon(self, question: Question) -> float:
        """Return the epsilon of a whole answer. Each linked item is another noisy copy of it."""
        return self._most_items([question, *self.linked_to(question)]) * self.level.epsilon

    def counted_in(self, question: Question) -> list[Question]:
        """List the stored combined questions that this answer counts towards."""
        return [own for own in links.counted_in(self.survey.questions, question) if own.stored]

    def leads_to_follow_ups(self, question: Question) -> bool:
        """Return whether skip logic depends on this answer, or on one that it counts towards."""
        questions = self.survey.questions
        ids = {own.id for own in (question, *links.counted_in(questions, question))}
        return any(not ids.isdisjoint(own.deciders) for own in questions)

    def has_plain_source(self, question: Question) -> bool:
        """Return whether a plain answer counts towards this one, and so may give it away."""
        return any(own.plain for own in links.all_sources(self.survey.questions, question))

    @property
    def chance_of_a_stray_yes(self) -> float:
        """Return the chance that somebody who says no to everything has a yes in their report."""
        return 1 - math.prod(
            1 - other_rate(self.level.epsilon, item.outcomes)
            for question in self.survey.questions
            if question.randomized and question.is_yes_or_no
            for item in question.items
        )


@dataclass(frozen=True)
class SummedBounds:
    """The bounds for somebody who answers every wave, each time at its least private level."""

    waves: int
    deleted: int  # waves that are gone, and so are not in these bounds
    randomizing: float  # the epsilon of all their randomized answers
    releases: float  # the epsilon of all that is published
    failure_odds: int | None  # the sum of the deltas, as "1 in so many"

    @property
    def are_several(self) -> bool:
        return self.waves + self.deleted > 1


def over_waves(series: Sequence[StoredSurvey], current: StoredSurvey) -> SummedBounds:
    """Add up the bounds of the waves so far, which are all but the drafts after `current`."""
    so_far = [own for own in series if own.wave <= current.wave or own.state != "draft"]
    surveys = [own.survey for own in so_far]
    last = max(max(own.wave, own.last_deleted) for own in so_far)
    delta = sum((as_decimal(own.delta) for own in surveys), Fraction(0))
    return SummedBounds(
        waves=len(surveys),
        deleted=max(0, last - sum(own.wave <= last for own in series)),
        randomizing=sum(max(Promise(s, own).total_epsilon for own in s.levels) for s in surveys),
        releases=sum(max(level.budget for level in own.levels) for own in surveys),
        failure_odds=max(1, _one_in(delta)) if delta else None,
    )
