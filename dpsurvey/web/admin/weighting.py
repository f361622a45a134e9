"""The Weights tab: the population's counts, who is counted, and what a seal lets be crossed."""

from collections import defaultdict
from typing import Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Problem
from dpsurvey.model.study import MAX_CROSSED, Cuts, Weights
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import notices
from dpsurvey.service.surveys import population_counts, studies
from dpsurvey.web.admin import fields
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at


def _page(stored: StoredSurvey, **values: Any) -> str:
    survey, weights = stored.survey, stored.study.weights
    questions = [own for own in survey.splitting_questions if own.can_weight]
    totals = weights.totals if weights else {}
    saved = {
        "counts": {q.id: population_counts.written(q, totals.get(q.id, {})) for q in questions},
        "trim": f"{weights.trim:g}" if weights and weights.trim else "",
        "only": [f"{c.question}={one}" for c in stored.study.cuts.only for one in c.answers],
        "cross": stored.study.cuts.cross,
        "seen": stored.study.version,
    }
    return survey_page(
        "weights",
        stored,
        questions=questions,
        blank={own.id: population_counts.written(own, {}) for own in questions},
        effects=notices.of_study(store(), stored),
        are_cuts_fixed=studies.are_cuts_fixed(stored),
        most_crossed=MAX_CROSSED,
        **saved | values,
    )


def _weights(stored: StoredSurvey, counts: dict[str, str], trim: str) -> Weights | None:
    totals, problems = {}, list[Problem]()
    for name, text in counts.items():
        try:
            if found := population_counts.read(stored.survey.by_id[name], text):
                totals[name] = found
        except InvalidInput as refusal:
            problems += refusal.problems
    if problems:
        raise InvalidInput(*problems)
    limit = fields.number(trim) if trim else None
    return Weights.parse({"totals": totals, "trim": limit}) if totals else None


def _cuts(only: list[str], cross: list[str]) -> Cuts:
    answers = defaultdict(list)
    for name, _, answer in (own.partition("=") for own in only):
        answers[name].append(answer)
    conditions = [{"question": name, "answers": own} for name, own in answers.items()]
    return Cuts.parse({"only": conditions, "cross": cross})


def _with_its_question(stored: StoredSurvey, problem: Problem) -> Problem:
    """Name a problem's question by its number, which the page shows, in place of its id."""
    if problem.path[:1] != ("totals",) or not problem.path[1:]:
        return problem
    number = stored.survey.number(str(problem.path[1]))
    return Problem((f"counts for question {number}",), problem.message)


def edit_weights(slug: str) -> ResponseReturnValue:
    stored, form = survey_at(slug), request.form
    if request.method == "GET":
        return _page(stored)
    asked = (own.id for own in stored.survey.splitting_questions if own.can_weight)
    counts = {name: form.get(f"counts-{name}", "").replace("\r\n", "\n") for name in asked}
    trim, seen = form.get("trim", "").strip(), form.get("seen", "")
    typed: dict[str, Any] = {"counts": counts, "trim": trim}
    only, cross = form.getlist("only"), form.getlist("cross")
    if "cuts" in form and not studies.are_cuts_fixed(stored):
        typed |= {"only": only, "cross": cross}
    try:
        weights = None if "remove" in form else _weights(stored, counts, trim)
        cuts = _cuts(only, cross) if "cuts" in form else None
        saved = studies.set_both(store(), slug, weights, cuts, seen, actor()).study
    except InvalidInput as refusal:
        faults = {p.path[1]: p.message for p in refusal.problems if p.path[1:]}
        named = InvalidInput(*(_with_its_question(stored, own) for own in refusal.problems))
        return _page(stored, refusal=named, faults=faults, seen=seen, **typed), 422
    except Conflict as refusal:
        return _page(stored, refusal=refusal, **typed), 409
    flash("Saved." if weights else "Saved. The results are not weighted.")
    if cuts and saved.cuts != cuts:
        flash("The questions to use together, further down, have changed to match the weights.")
    return redirect(url_for(".edit_weights", slug=slug), 303)
