"""Publishing which subgroups are above a threshold, with the sparse vector technique."""

from dataclasses import replace

from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.accounting import as_decimal
from dpsurvey.privacy.sparse_vector import AboveThreshold, Hits
from dpsurvey.privacy.weighted_counts import UNIT
from dpsurvey.service.publishing.pricing import (
    Mechanism,
    PricedRelease,
    ReleaseFields,
    ReleaseInputs,
)


def _price(inputs: ReleaseInputs) -> PricedRelease:
    survey, request, question = inputs.survey, inputs.request, inputs.question
    by, levels = inputs.by, inputs.levels
    answer, values = question.answer_row(request.value), [row.value for row in by.rows]
    if answer is None:
        raise InvalidInput.at("value", "must be one of the question's options")
    if request.threshold is None:
        raise InvalidInput.at("threshold", "is required")
    max_hits = min(request.max_hits or 1, len(values))
    round_share = inputs.share / max_hits
    unbarred = AboveThreshold(
        inputs.weights(levels),
        tuple(survey.budgets[level].allowance(round_share) for level in levels),
        inputs.design.outcomes,
        answer.outcome,
        as_decimal(request.threshold),
        max_hits,
        least_size=survey.fewest_shown,
    )
    # The bar is one margin above the threshold, or an empty subgroup would be named half the time.
    mechanism = replace(unbarred, bar=unbarred.margin(len(values)))

    def entry(rounds: int) -> LedgerEntry:
        costs = {
            level: rounds * survey.budgets[level].cost(epsilon, round_share)
            for level, epsilon in zip(levels, mechanism.epsilons, strict=True)
        }
        noise = {
            "unit": UNIT,
            "rounds": rounds,
            "threshold_scale": mechanism.round.threshold_scale,
            "query_scale": mechanism.round.query_scale,
        }
        return LedgerEntry(costs, request.mechanism, noise, (inputs.item_ids[answer.item], by.id))

    def describe(hits: Hits) -> ReleaseFields:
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
    return PricedRelease(
        inputs,
        entry(max_hits),
        mechanism.bar / (sum(inputs.sizes) / len(by.choices)),
        lambda counts: mechanism.release(counts[0][levels].tolist()),
        describe,
        item_pairs=[(survey.item_numbers[by.id][0], item)],
        margin_people=mechanism.bar,
        settle=lambda fields: entry(fields["rounds"]),
    )


def _objection(survey: Survey, question: Question) -> Problem | None:
    if not question.categorical:
        return Problem("question", "a number has no shares to compare with a threshold")
    if not any(other.id != question.id for other in survey.splitting_questions):
        return Problem("by", "needs another question that is a plain yes/no, choice or scale")
    return None


MECHANISM = Mechanism(_price, _objection, ("by", "value", "threshold", "max_hits"))
