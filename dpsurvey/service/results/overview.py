"""The dashboard's overview: how far a survey has got, and one number for each question."""

import statistics
from dataclasses import dataclass

from dpsurvey.analysis.tally import Z95
from dpsurvey.model.headlines import Headline, headline
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.partition import partition
from dpsurvey.service.results import estimate
from dpsurvey.service.results.audiences import snapshot_with_audiences
from dpsurvey.store import Store


@dataclass(frozen=True)
class Overview:
    survey: Survey
    sizes: list[int]  # the responses at each level
    invited: int
    headlines: dict[str, Headline | None]  # by question id; None where a seal withholds it

    @property
    def responses(self) -> int:
        return sum(self.sizes)

    @property
    def expected(self) -> int | None:
        """Return how many were invited, or else how many the plan expected, if either is known."""
        return self.invited or (self.survey.plan.people if self.survey.plan else None)

    @property
    def groups(self) -> list[list[int]]:
        """List the numbers of the levels in each privacy-aware group."""
        return partition([level.epsilon for level in self.survey.levels], self.sizes)

    def margin(self, randomized: bool) -> float | None:
        """Return the median margin of the randomized, or the plain, shares that are put to all."""

        def counts(question: Question) -> bool:
            is_share = question.categorical and not question.is_follow_up
            return is_share and question.randomized == randomized

        found = (own for name, own in self.headlines.items() if counts(self.survey.by_id[name]))
        errors = [own.figure.se for own in found if own and own.figure.se is not None]
        return Z95 * statistics.median(errors) if errors else None

    def count(self, *wordings: str) -> int:
        return sum(bool(own and own.figure.wording in wordings) for own in self.headlines.values())


def overview(store: Store, stored: StoredSurvey) -> Overview:
    estimate.refuse_under_seal(stored)
    survey, headlines = stored.survey, dict[str, Headline | None]()
    with store.read() as transaction:
        snapshot = snapshot_with_audiences(transaction, stored)
        invited, _ = transaction.invitations.count(stored.key)
    for question in survey.stored_questions:
        found = estimate.of_everybody(snapshot, question)
        headlines[question.id] = None if found.withheld else headline(survey, question, found)
    return Overview(survey, snapshot.sizes, invited, headlines)
