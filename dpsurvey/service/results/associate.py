"""How the true answers to two randomized questions go together."""

import itertools
from dataclasses import asdict
from typing import Any

import numpy as np

from dpsurvey.analysis.association import estimate_association
from dpsurvey.analysis.p_values import bonferroni
from dpsurvey.analysis.tally import Design, Estimate
from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model import wording
from dpsurvey.model.comparisons import Association, Pair
from dpsurvey.model.estimates import Figure, Interval, WordedShare
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import notices, scan, seal
from dpsurvey.service.results.audiences import audiences_of
from dpsurvey.service.results.cohort import refuse_under_seal
from dpsurvey.store import Store


def _numbers(found: Estimate | None) -> dict[str, Any]:
    return asdict(found) if found else dict.fromkeys(Interval.model_fields)


def _distinct_rows(question: Question) -> int:
    """Count a question's rows, less one that only mirrors another."""
    return 1 if len(question.rows) == 2 and not question.multiple else len(question.rows)


def _randomized(stored: StoredSurvey, question_id: str, field: str) -> Question:
    question = stored.survey.question(question_id, field)
    if not question.randomized:
        raise InvalidInput.at(field, "must be randomized; for a plain question, compare subgroups")
    return question


def association(store: Store, stored: StoredSurvey, first: str, second: str) -> Association:
    refuse_under_seal(stored)
    survey = stored.survey
    one, other = _randomized(stored, first, "first"), _randomized(stored, second, "second")
    if first == second:
        raise InvalidInput.at("second", "choose two different questions")
    left, right = survey.item_numbers[first], survey.item_numbers[second]
    shape = (len(survey.levels), one.items[0].outcomes, other.items[0].outcomes)
    tables = {pair: np.zeros(shape) for pair in itertools.product(left, right)}
    sides = [audiences_of(survey, question) for question in (one, other)]
    items = [*left, *right, *(n for side in sides for own in side for n in own.items)]
    asked = np.zeros(4)  # neither question, only the first, only the second, and both
    with store.read() as transaction:
        for block in scan.blocks(transaction, stored, items):
            a, b = (np.all([own.includes(block) for own in side], axis=0) for side in sides)
            np.add.at(asked, np.broadcast_to(a + 2 * b, block.count.shape), block.count)
            for (i, j), table in tables.items():
                np.add.at(table, (block.level, block.outcomes[i], block.outcomes[j]), block.count)
    seal.refuse_if_too_few_are_counted(stored, people := round(asked.sum()))
    seal.refuse_if_too_few(survey, people)
    if asked[3] < min(survey.fewest_shown, people):
        raise Conflict.at(
            "sealed", f"under {survey.fewest_shown} people were asked both of these questions"
        )
    # "Not asked" in one question picks these people out, beside their answers to the other.
    if any(0 < count < survey.fewest_shown for count in asked[1:3]):
        raise Conflict.at(
            "sealed",
            f"under {survey.fewest_shown} people were asked one of these questions "
            "and not the other",
        )

    designs = [
        Design.of_epsilons(survey.epsilons(q.items[0]), q.items[0].outcomes) for q in (one, other)
    ]
    found = {p: estimate_association(table, *designs) for p, table in tables.items() if people}
    pairs, p = [], bonferroni(own.p for own in found.values())
    tested = _distinct_rows(one) * _distinct_rows(other)
    for x, y in itertools.product(one.rows, other.rows):
        own = found.get((left[x.item], right[y.item]))
        joint = own.joint[x.outcome][y.outcome] if own else None
        phi = own.correlation[x.outcome][y.outcome] if own else None
        pairs.append(
            Pair(
                first=x.value,
                second=y.value,
                joint=WordedShare(**_numbers(joint)),
                correlation=Figure(**_numbers(phi), wording=wording.of_correlation(phi, p, tested)),
            )
        )
    warnings = notices.of_counting(stored) + notices.of_unweighted_analysis(stored)
    return Association(
        first=first, second=second, responses=people, pairs=pairs, p=p, warnings=warnings
    )
