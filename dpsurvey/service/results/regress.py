"""Logistic regression of one answer on a survey's plain questions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np

from dpsurvey.analysis.predictors import Categorical, Numeric, Predictor
from dpsurvey.analysis.regression import fit_logistic
from dpsurvey.analysis.rows import Mask, Rows
from dpsurvey.analysis.tally import Design
from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model import wording
from dpsurvey.model.comparisons import Regression, Term
from dpsurvey.model.items import Row
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.results import notices, seal
from dpsurvey.service.results.audiences import audience_of, audiences_of
from dpsurvey.service.results.cohort import refuse_under_seal
from dpsurvey.service.results.scan import ReportBlock, as_one_block, combinations
from dpsurvey.store import Store

_MAX_SEALED_COMBINATIONS = 1000


def targets(question: Question) -> list[Row]:
    """List the answers whose odds can be modelled."""
    return list(question.choice_rows) if question.categorical else []


def _target(question: Question, value: str | None) -> Row:
    if not question.categorical:
        raise InvalidInput.at("question", "a number has no odds; compare subgroups instead")
    if row := question.answer_row(value):
        return row
    raise InvalidInput.at("value", "must be one of the question's options")


def _rows(survey: Survey, item: int, outcome: int, block: ReportBlock) -> Rows:
    """Merge the item's outcomes into three: 0 the target, 1 any other answer, 2 any silence."""
    own = survey.items[item]
    merged = np.array([1] * own.answers + [2] * len(own.silences))
    merged[outcome] = 0
    design = Design.of_epsilons(survey.epsilons(own), own.outcomes)
    floor = design.floor @ np.eye(merged.max() + 1)[merged]
    # A plain question has the same design at every level.
    level = block.level if own.randomized else np.zeros_like(block.level)
    reports = merged.astype("int8")[block.outcomes[item]]
    return Rows(Design(floor, design.slope), level, reports, block.count)


def _predictors(
    survey: Survey, question: Question, block: ReportBlock, reference: str | None
) -> list[Predictor]:
    """Make a plain question's predictors, which are missing for those who gave no answer."""
    columns = [block.outcomes[item] for item in survey.item_numbers[question.id]]
    answers = question.items[0].answers
    if bounds := question.bounds:
        values = bounds.low + columns[0] / bounds.STEPS_PER_UNIT
        values[columns[0] >= answers] = np.nan
        return [Numeric(question.id, values)]
    codes = [np.where(column < answers, column, -1) for column in columns]
    if question.multiple:
        pairs = zip(question.items, codes, strict=True)
        return [Categorical(item.id, own, ("yes", "no"), 1) for item, own in pairs]
    ids = [choice.id for choice in question.choices]
    reference = reference or question.baseline
    return [Categorical(question.id, codes[0], ids, ids.index(reference) if reference else None)]


def _labels(questions: Sequence[Question], references: Mapping[str, str]) -> dict[str, str]:
    labels = {"intercept": "Baseline odds"}
    for question in questions:
        names = {choice.id: choice.label for choice in question.choices}
        if question.bounds:
            labels[question.id] = f"{question.text} (one more)"
        for value, label in names.items():
            if question.multiple:
                labels[f"{question.id}.{value}=yes"] = f"{question.text}: {label}, against not"
            else:
                baseline = names[references[question.id]]
                labels[f"{question.id}={value}"] = f"{question.text}: {label}, against {baseline}"
    return labels


def _allowed_by_seal(
    stored: StoredSurvey, block: ReportBlock, items: list[int], asked: Mask
) -> Mask:
    """Return the rows that a sealed survey lets a regression on these items use, or refuse it.

    People in a withheld subgroup are left out. Coefficients and errors can be solved for the share
    in each combination of the predictors, so each must be a subgroup that could be shown by itself.
    """
    survey = stored.survey
    count, used = block.count * asked, np.ones(len(block.count), dtype=bool)
    splitting, least = seal.splitting_items(survey), survey.fewest_shown
    shown, everybody = (seal.splits(stored, splitting, block, n) for n in (count, block.count))
    lumped = {item: block.outcomes[item] for item in items}
    for item in items:
        if own := shown.get(item):
            hidden = seal.withheld(own.sizes(count), least, own.hidden | everybody[item].hidden)
            used &= ~np.isin(own.codes, list(hidden))
            lumped[item] = seal.SealedSplit(own.codes, own.size, frozenset(hidden)).lumps[own.codes]
    combination = combinations(replace(block, outcomes=lumped), items)
    cells = seal.SealedSplit(combination, int(combination.max(initial=0)) + 1)
    others, finest = list(shown.values()), seal.every_combination(survey, block)
    if finest.are_all_large(count, least) and not {*items} <= {*splitting}:
        others.append(finest)  # Filters can then pick out each of these.
    if max(own.size for own in (cells, *others)) > _MAX_SEALED_COMBINATIONS or (
        seal.withheld(cells.sizes(count), least)
        or any(cells.thin_against(other, count, least) is not None for other in others)
    ):
        raise Conflict.at(
            "sealed",
            f"each combination of the predictors' answers needs {least} "
            "people, also once other subgroups are taken away, and there may be "
            f"{_MAX_SEALED_COMBINATIONS:,} combinations. Use fewer predictors, and no number "
            "with many values",
        )
    return used


def _checked_predictors(
    survey: Survey, question_id: str, names: Sequence[str], references: Mapping[str, str]
) -> list[Question]:
    questions = {name: survey.question(name, "predictors") for name in names}
    if not questions:
        raise InvalidInput.at("predictors", "name at least one plain question")
    if question_id in questions:
        raise InvalidInput.at("predictors", "the answer cannot be explained by itself")
    if any(question.randomized for question in questions.values()):
        raise InvalidInput.at("predictors", "must be plain questions")
    for name, reference in references.items():
        if name not in questions or not questions[name].makes_subgroups:
            raise InvalidInput.at("reference", "must be for a yes/no, choice or scale predictor")
        if reference not in (choice.id for choice in questions[name].choices):
            raise InvalidInput.at("reference", "must be one of its question's options")
    return list(questions.values())


def regression(
    store: Store,
    stored: StoredSurvey,
    question_id: str,
    predictors: Sequence[str],
    value: str | None = None,
    references: Mapping[str, str] | None = None,
) -> Regression:
    """Model the odds of `value` against any other answer. Raise `NoFit` if no fit is sound."""
    refuse_under_seal(stored)
    survey, references = stored.survey, references or {}
    question = survey.question(question_id)
    target = _target(question, value)
    plain = _checked_predictors(survey, question_id, predictors, references)
    item = survey.item_numbers[question_id][target.item]
    items = [number for own in plain for number in survey.item_numbers[own.id]]
    audience, audiences = audience_of(survey, question), audiences_of(survey, question)
    extra = seal.splitting_items(survey) if survey.sealed else []
    extra += [number for own in audiences for number in own.items]
    with store.read() as transaction:
        block = as_one_block(transaction, stored, [item, *items, *extra])
    # People whom a plain answer led past the question are left out: they would add only noise.
    used = audience.includes(block) if audience else np.ones(len(block.count), dtype=bool)
    people = round(block.count.sum())
    seal.refuse_if_too_few_are_counted(stored, people)
    seal.refuse_if_too_few(survey, people)
    if survey.sealed:
        checked = [used, *(used & own.includes(block) for own in audiences - {audience})]
        for asked in checked:
            used = used & _allowed_by_seal(stored, block, items, asked)
    block.count[~used] = 0

    made = [p for own in plain for p in _predictors(survey, own, block, references.get(own.id))]
    fit = fit_logistic(_rows(survey, item, target.outcome, block), made, yes=0, no=1)
    labels = _labels(plain, fit.references)
    terms = [
        Term(label=labels[term.name], wording=word, **term.as_json())
        for term, word in zip(fit.terms, wording.of_terms(fit.terms), strict=True)
    ]
    fields = asdict(fit) | {"terms": terms, "missing": people - fit.responses}
    fields["warnings"] = notices.of_counting(stored) + notices.of_unweighted_analysis(stored)
    return Regression(question=question_id, value=str(target.value), **fields)
