"""Choosing releases, seeing their cost, and confirming them.

The Publish tab offers a joint release. With `single` in its address it offers the other mechanisms.
"""

import secrets

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Refusal
from dpsurvey.model.releases import BatchRequest, JointRequest
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.privacy.accounting import MAX_ROUNDS
from dpsurvey.service.planning import forecasts
from dpsurvey.service.planning.suggestion import suggest
from dpsurvey.service.publishing import mechanisms, publish, regrouping
from dpsurvey.service.results.seal import can_split_by
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin import release_form
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.http.problems import status_of


def _is_single() -> bool:
    return "single" in request.args or "question" in request.form


def _page(stored: StoredSurvey, refusal: Refusal | None = None) -> str:
    survey = stored.survey
    releases, budget = publish.published(store(), stored)
    return survey_page(
        "publish",
        stored,
        single=_is_single(),
        releases=releases,
        budget=budget,
        written_off=publish.is_written_off(store(), stored),
        responses=life_cycle.count_responses(store(), stored),
        suggestion=suggest(store(), stored, releases),
        suggested_share=forecasts.suggested_share(survey),
        offered=mechanisms.offered(survey),
        usual=mechanisms.for_shares(survey),
        splitters=list(filter(can_split_by, survey.stored_questions)),
        max_rounds=MAX_ROUNDS,
        refusal=refusal,
    )


def _confirmation(stored: StoredSurvey, wanted: BatchRequest | JointRequest) -> str:
    # The form sends this idempotency key back, so that a double click is charged only once.
    key = secrets.token_urlsafe(16)
    if isinstance(wanted, BatchRequest):
        batch, regrouped = publish.preview(store(), stored, wanted), regrouping.under_each_grouping
        return survey_page("confirm_release", stored, step=batch, key=key, regrouped=regrouped)
    joint = publish.preview_joint(store(), stored, wanted)
    return survey_page("confirm_joint", stored, step=joint, key=key)


def publish_results(slug: str) -> ResponseReturnValue:
    stored, form = survey_at(slug), request.form
    if request.method == "GET" or "back" in form:
        return _page(stored)
    try:
        wanted = (
            release_form.typed_request(stored.survey, form)
            if _is_single()
            else release_form.typed_joint_request(form)
        )
        if "confirm" not in form:
            return _confirmation(stored, wanted)
        credits = form.get("credits", 0, type=int)
        made = publish.release_all(store(), stored, wanted, form["confirm"], actor(), credits)
    except InvalidInput as refusal:
        worded = release_form.in_form_words(refusal, stored.survey, form)
        return _page(stored, worded), status_of(refusal)
    except Conflict as refusal:
        return _page(stored, refusal), status_of(refusal)
    flash(f"Published. Anyone can now read {'them' if made[1:] else 'it'} on the results page.")
    return redirect(url_for(".publish_results", slug=slug, single=_is_single() or None), 303)
