"""Publishing a question's most common answer with the exponential mechanism."""

import numpy as np

from dpsurvey.errors import Problem
from dpsurvey.model.items import NOT_ASKED
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.weighted_counts import Counts, MostCommon
from dpsurvey.service.publishing.mechanisms import picking
from dpsurvey.service.publishing.mechanisms.quote import Mechanism, Order, Quote


def _quote(order: Order) -> Quote:
    question, levels = order.question, order.levels
    candidates = [row for row in question.rows if row.value != NOT_ASKED]

    def counts(snapshot: Snapshot) -> Counts:
        tables = [snapshot.counts(number) for number in order.survey.item_numbers[question.id]]
        columns = [tables[row.item][levels, row.outcome] for row in candidates]
        return list(np.column_stack(columns).tolist())

    mechanism = MostCommon(order.weights(levels), picking.allowances(order))
    return picking.quote(order, mechanism, candidates, counts)


def _objection(survey: Survey, question: Question) -> Problem | None:
    return (
        None if question.categorical else Problem("question", "a number has no most common answer")
    )


MECHANISM = Mechanism(_quote, _objection)
