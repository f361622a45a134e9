"""Publishing a question's most common answer with the exponential mechanism."""

import numpy as np

from dpsurvey.errors import Problem
from dpsurvey.model.items import NOT_ASKED
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.weighted_counts import Counts, MostCommon
from dpsurvey.service.publishing.mechanisms import picking
from dpsurvey.service.publishing.pricing import Mechanism, PricedRelease, ReleaseInputs


def _price(inputs: ReleaseInputs) -> PricedRelease:
    question, levels = inputs.question, inputs.levels
    candidates = [row for row in question.rows if row.value != NOT_ASKED]

    def counts(snapshot: Snapshot) -> Counts:
        tables = [snapshot.counts(number) for number in inputs.survey.item_numbers[question.id]]
        columns = [tables[row.item][levels, row.outcome] for row in candidates]
        return list(np.column_stack(columns).tolist())

    mechanism = MostCommon(inputs.weights(levels), picking.allowances(inputs))
    return picking.price(inputs, mechanism, candidates, counts)


def _objection(survey: Survey, question: Question) -> Problem | None:
    problem = Problem("question", "a number has no most common answer")
    return None if question.categorical else problem


MECHANISM = Mechanism(_price, _objection)
