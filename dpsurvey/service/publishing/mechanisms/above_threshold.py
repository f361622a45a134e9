"""Publishing which subgroups are above a threshold, with the sparse vector technique."""

from dataclasses import replace

from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.accounting import as_decimal
from dpsurvey.privacy.sparse_vector import AboveThreshold, Hits
from dpsurvey.privacy.weighted_counts import UNIT
from dpsurvey.service.publishing.mechanisms.crossing import Crossing, subgroups_question
from dpsurvey.service.publishing.mechanisms.quote import OPTIONS, Fields, Mechanism, Order, Quote
from dpsurvey.service.results.seal import MIN_SEALED_SUBGROUP, can_split_by


def _quote(order: Order) -> Quote:
    survey, request, question, levels = order.survey, order.request, order.question, order.levels
    by = subgroups_question(survey, question, request.by)
    answer, values = question.answer_row(request.value), [row.value for row in by.rows]
    if answer is None:
        raise InvalidInput.at(
            "value", "must be the answer to look for, one of this question's options"
        )
    if request.threshold is None:
        raise InvalidInput.at("threshold", "is required")
    max_hits = min(request.max_hits or 1, len(values))
    each = order.share / max_hits
    unbarred = AboveThreshold(
        order.weights(levels),
        tuple(survey.budgets[level].allowance(each) for level in levels),
        order.design.outcomes,
        answer.outcome,
        as_decimal(request.threshold),
        max_hits,
        least_size=MIN_SEALED_SUBGROUP if survey.sealed else 0,
    )
    # With no bar, an empty subgroup would be named every other time.
    mechanism = replace(unbarred, bar=unbarred.margin(len(values)))

    def entry(rounds: int) -> LedgerEntry:
        costs = {
            level: rounds * survey.budgets[level].cost(epsilon, each)
            for level, epsilon in zip(levels, mechanism.round_epsilons, strict=True)
        }
        noise = {
            "unit": UNIT,
            "rounds": rounds,
            "threshold_scale": mechanism.round.threshold_scale,
            "query_scale": mechanism.round.query_scale,
        }
        return LedgerEntry(costs, request.mechanism, noise, (order.item_ids[answer.item], by.id))

    def describe(hits: Hits) -> Fields:
        return {
            "by_question": by.id,
            "value": answer.value,
            "threshold": request.threshold,
            "above": [values[subgroup] for subgroup in hits.subgroups],
            "not_examined": values[hits.examined :],
            "rounds": hits.rounds,
            "margin_people": mechanism.bar,
        }

    item = survey.item_numbers[question.id][answer.item]
    return Quote(
        entry(max_hits),
        mechanism.bar / (sum(order.sizes) / len(by.choices)),
        lambda table: mechanism.release(table[0, levels].tolist()),
        describe,
        crossing=Crossing(survey.item_numbers[by.id][0], (item,)),
        margin_people=mechanism.bar,
        settle=lambda fields: entry(fields["rounds"]),
    )


def _objection(survey: Survey, question: Question) -> Problem | None:
    if not question.categorical:
        return Problem("question", "a number has no shares to compare with a threshold")
    if not any(can_split_by(other) and other.id != question.id for other in survey.questions):
        return Problem("by", "needs another question that is a plain yes/no, choice or scale")
    return None


MECHANISM = Mechanism(_quote, _objection, OPTIONS)
