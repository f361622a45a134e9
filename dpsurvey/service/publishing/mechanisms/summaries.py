"""A question's shares, from those of its items."""

from collections.abc import Callable, Sequence

from dpsurvey.analysis.tally import Estimate
from dpsurvey.model.estimates import answered_shares_of, mean_of, shares_of
from dpsurvey.model.questions import Number, Question
from dpsurvey.service.publishing.mechanisms.quote import Fields

ByItem = Sequence[Sequence[Estimate] | None]


def summary(question: Question, found: ByItem, among: Callable[[int], ByItem]) -> Fields:
    """`among` gives the shares among those who gave one of so many real answers."""
    fields: Fields = {"shares": shares_of(question, found)}
    if question.silences:
        found = among(question.items[0].answers)
        fields["answered"] = answered_shares_of(question, found)
    if isinstance(question, Number):
        fields["mean"] = mean_of(question, found[0][0] if found[0] else None)
    return fields
