"""Publishing the median of a scale with the exponential mechanism."""

from dpsurvey.errors import Problem
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.weighted_counts import Median
from dpsurvey.service.publishing.mechanisms import picking
from dpsurvey.service.publishing.pricing import Mechanism, PricedRelease, ReleaseInputs


def _price(inputs: ReleaseInputs) -> PricedRelease:
    question, levels = inputs.question, inputs.levels
    (item,), options = inputs.survey.item_numbers[question.id], len(question.choices)
    return picking.price(
        inputs,
        Median(inputs.weights(levels), picking.allowances(inputs), options),
        question.choice_rows,
        lambda snapshot: snapshot.counts(item)[levels].tolist(),
    )


def _objection(survey: Survey, question: Question) -> Problem | None:
    return None if question.ordered else Problem("question", "only a scale has a median")


MECHANISM = Mechanism(_price, _objection)
