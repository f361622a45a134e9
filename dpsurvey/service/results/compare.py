"""Comparing one question across subgroups, and two randomized questions with each other."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from dpsurvey.analysis import breakdown as method
from dpsurvey.analysis.association import estimate_association
from dpsurvey.analysis.p_values import bonferroni
from dpsurvey.analysis.tally import Design, Estimate
from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model import wording
from dpsurvey.model.comparisons import Association, Breakdown, Difference, MergedDifference, Pair
from dpsurvey.model.estimates import Estimates, Figure, Interval, WordedShare
from dpsurvey.model.merges import Merge
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import estimate, scan, seal, subgroups
from dpsurvey.service.results.audiences import audiences_of, snapshot_with_audiences
from dpsurvey.service.results.subgroups import SubgroupTallies
from dpsurvey.store import Store


def _answers(question: Question) -> int | None:
    """Return how many outcomes are answers, if subgroups are compared among those who gave one.

    Shares of everybody would differ wherever subgroups differ in who was asked or who skipped.
    """
    return question.items[0].answers if question.silences else None


def _of_means(question: Question, split: list[SubgroupTallies]) -> list[method.Difference]:
    if question.randomized:
        tallies = [own.snapshot.tallies(question)[0] for own in split]
        return method.share_differences(tallies, [0], _answers(question))
    sums = [own.sums[question.id] for own in split]
    return method.mean_differences(sums, question.items[0].answers - 1)


def _differences(
    question: Question, merges: Sequence[Merge], split: list[SubgroupTallies]
) -> list[Difference | MergedDifference]:
    """Compare the subgroups, adjusting all of the question's p-values together by Holm's method."""
    if question.bounds:
        found, scale = _of_means(question, split), question.bounds.width
        named: list[dict[str, Any]] = [{} for _ in found]
    else:
        found, scale, named = [], 1, []
        by_subgroup = [own.snapshot.tallies(question) for own in split]
        for number, item in enumerate(question.items):
            values = {row.outcome: row.value for row in question.rows if row.item == number}
            outcomes = [0] if item.answers == 2 else range(item.answers)
            tallies = [own[number] for own in by_subgroup]
            of_item = method.share_differences(tallies, outcomes, _answers(question))
            found += of_item
            named += [{"value": values[difference.outcome]} for difference in of_item]
        for merge in merges:
            tallies = [own[0] for own in by_subgroup]
            of_merge = method.merged_differences(
                tallies, merge.outcomes(question), _answers(question)
            )
            found += of_merge
            named += [{"label": merge.name(question), "answers": merge.answers}] * len(of_merge)
    return [
        (MergedDifference if "answers" in value else Difference)(
            first=split[d.first].value,
            second=split[d.second].value,
            p=d.p,
            wording=wording.of_gap(d.difference.estimate, d.difference.low, d.difference.high, d.p),
            **{name: scale * number for name, number in asdict(d.difference).items()} | value,
        )
        for d, value in zip(method.with_holm(found), named, strict=True)
    ]


def _breakdown(
    snapshot: Snapshot, question: Question, by: str, split: list[SubgroupTallies]
) -> Breakdown:
    survey = snapshot.survey
    differences = _differences(question, merges := survey.merges_of(question.id), split)
    merged = [d for d in differences if isinstance(d, MergedDifference)]
    return Breakdown(
        question=question.id,
        by=by,
        among="answered" if question.silences else "everybody",
        everybody=estimate.of_everybody(snapshot, question),
        subgroups=[estimate.of_subgroup(own, question) for own in split],
        differences=[d for d in differences if isinstance(d, Difference)],
        p=min((d.p for d in differences if d.p is not None), default=None),
        **({"merged_differences": merged} if merges else {}),
    )


def breakdown(store: Store, stored: StoredSurvey, question_id: str, by: str) -> Breakdown:
    estimate.refuse_under_seal(stored)
    question = stored.survey.question(question_id)
    if by == question_id:
        raise InvalidInput.at("by", "must be another question than the one that is split")
    with store.read() as transaction:
        split = subgroups.split(transaction, stored, by, [question])
        snapshot = snapshot_with_audiences(transaction, stored)
    return _breakdown(snapshot, question, by, split)


def of_every_question(
    store: Store, stored: StoredSurvey, by: str | None
) -> tuple[Estimates, dict[str, Breakdown]]:
    """Estimate every question and, with `by`, break the others down, all from one snapshot."""
    estimate.refuse_under_seal(stored)
    others = [question for question in stored.survey.stored_questions if question.id != by]
    with store.read() as transaction:
        snapshot = snapshot_with_audiences(transaction, stored)
        split = subgroups.split(transaction, stored, by, others) if by else []
    found = {own.id: _breakdown(snapshot, own, by, split) for own in others if by}
    return estimate.of_snapshot(snapshot), found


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
    estimate.refuse_under_seal(stored)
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
    seal.refuse_if_too_few(survey, people := round(asked.sum()))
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
    return Association(first=first, second=second, responses=people, pairs=pairs, p=p)
