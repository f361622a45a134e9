"""Working out a survey's weights from its responses and the population's counts."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from dpsurvey.analysis import raking
from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Floats
from dpsurvey.analysis.weighted import WeightedSample
from dpsurvey.errors import Conflict
from dpsurvey.model.questions import Question
from dpsurvey.model.responses import Report
from dpsurvey.model.study import Weights
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.results.scan import ReportBlock, as_one_block, combinations, counting
from dpsurvey.store import Transaction

ReportWeight = Callable[[Report], float | None]
CANNOT = "the results cannot be weighted, because "


def _cannot(reason: str) -> Conflict:
    return Conflict.at("weighted", CANNOT + reason)


def weights_of(stored: StoredSurvey) -> Weights:
    weights = stored.study.weights
    if weights is None:
        raise _cannot("this survey has no population counts")
    if any(weights.problems(stored.survey.by_id)):
        raise _cannot("the questions have changed since the population counts were given")
    return weights


def _wanted_shares(question: Question, weights: Weights, people: Floats) -> Floats:
    """Return each outcome's share. One with no population count keeps its share of the sample."""
    given = weights.totals[question.id]
    counts = np.array([given.get(row.value or "") for row in question.rows], dtype=float)
    for row, count, found in zip(question.rows, counts, people, strict=True):
        answer = f"“{row.label}” to “{question.text[:60]}”"
        if count > 0 and not found:
            raise _cannot(
                f"nobody who is counted answered {answer}. Add its population count to that of a "
                "similar answer, and give it 0"
            )
        if count == 0 and found:
            raise _cannot(
                f"some answered {answer}, which has a population count of 0. Correct the count, or "
                "give it none"
            )
    kept = np.isnan(counts)
    rest = people[~kept].sum() / weights.population(question.id)
    return np.asarray(np.where(kept, people, counts * rest) / people.sum())


def weigh(
    survey: Survey, weights: Weights, block: ReportBlock, lumps: Mapping[str, Integers]
) -> tuple[WeightedSample, int]:
    """Rake the rows to the population. Also return how many people's weights were trimmed.

    `lumps` gives the category of each outcome, for the questions in which a seal joins some.
    """
    if not len(block.count):
        raise _cannot("there are no responses")
    margins, shares, items = [], [], []
    for question in (own for own in survey.questions if own.id in weights.totals):
        (item,), outcomes = survey.item_numbers[question.id], question.items[0].outcomes
        category = lumps.get(question.id, np.arange(outcomes))
        codes = category[block.outcomes[item]]
        if len(set(category.tolist())) < outcomes and (codes == codes[0]).all():
            raise _cannot(
                f"the seal keeps all the answers to “{question.text[:60]}” together. Some of them "
                f"have under {survey.fewest_shown} people. Weight by other questions"
            )
        people = np.bincount(block.outcomes[item], block.count, outcomes).astype(float)
        wanted = _wanted_shares(question, weights, people)
        shares.append(np.bincount(category, wanted, outcomes).astype(float))
        margins.append(codes)
        items.append(item)
    cell = combinations(block, items)
    first, in_cell = (
        np.unique(cell, return_index=True)[1],
        np.bincount(cell, block.count).astype(float),
    )
    raked = raking.rake(in_cell, [codes[first] for codes in margins], shares)
    if raked is None:
        raise _cannot(
            "no weights match all the population counts at once. That happens when two questions "
            "nearly say the same thing, or some combinations of answers are missing. Weight by "
            "fewer questions"
        )
    sample = WeightedSample.of(block.count, raked[cell], margins)
    if weights.trim and (too_high := round(in_cell[raked > weights.trim].sum())):
        return sample.trimmed_to(raking.trimmed(in_cell, raked, weights.trim)[cell]), too_high
    return sample, 0


def of_reports(transaction: Transaction, stored: StoredSurvey) -> ReportWeight:
    """Return a function that gives a stored report's weight. It is for surveys with no seal."""
    survey, weights, is_counted = stored.survey, stored.study.weights, counting(stored)
    if weights is None:
        return lambda report: float(is_counted(report))
    items, known = [n for name in weights.totals for n in survey.item_numbers.get(name, ())], {}
    with suppress(Conflict):
        weights_of(stored)
        block = as_one_block(transaction, stored, items)
        sample, _ = weigh(survey, weights, block, {})
        keys = zip(*(block.outcomes[item].tolist() for item in items), strict=True)
        known = dict(zip(keys, sample.weight.tolist(), strict=True))
    return lambda own: known.get(tuple(own.outcomes[n] for n in items)) if is_counted(own) else 0.0
