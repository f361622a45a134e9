"""The dashboard's overview: how far a survey has got, and one number for each question."""

import statistics
from dataclasses import dataclass

from dpsurvey.analysis.tally import Z95
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.headlines import Headline, headline
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Selection
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.partition import partition
from dpsurvey.service.results import estimate, notices
from dpsurvey.service.results.cohort import Cohort
from dpsurvey.store import Store


@dataclass(frozen=True)
class Overview:
    survey: Survey
    responses: int  # those who are counted and pass the filter
    received: int  # all responses
    sizes: list[int]  # the responses at each level, unless a seal withholds them
    invited: int
    headlines: dict[str, Headline | None]  # by question id; None where a seal withholds it
    warnings: list[Caveat]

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


def overview(store: Store, stored: StoredSurvey, selection: Selection) -> Overview:
    survey, headlines = stored.survey, dict[str, Headline | None]()
    questions = survey.stored_questions
    cohort = Cohort(store, stored, selection, questions)
    for question in questions:
        found = estimate.of_whole(cohort, question)
        headlines[question.id] = None if found.withheld else headline(survey, question, found)
    snapshot = estimate.by_level(cohort, questions[0])
    return Overview(
        survey,
        cohort.responses,
        sum(cohort.everybody.sizes) + cohort.left_out,
        snapshot.sizes if snapshot else [],
        cohort.invited,
        headlines,
        notices.of_cohort(cohort, questions),
    )
