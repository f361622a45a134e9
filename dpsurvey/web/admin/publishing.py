"""Choosing releases, seeing their cost, and confirming them."""

import secrets

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Refusal
from dpsurvey.model.releases import BatchRequest
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.privacy.accounting import MAX_ROUNDS
from dpsurvey.service.planning import forecasts
from dpsurvey.service.publishing import mechanisms, publish, regrouping
from dpsurvey.service.results.seal import can_split_by
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin import release_form
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.http.problems import status_of


def _page(stored: StoredSurvey, refusal: Refusal | None = None) -> str:
    survey = stored.survey
    releases, budget = publish.published(store(), stored)
    return survey_page(
        "publish",
        stored,
        releases=releases,
        budget=budget,
        written_off=publish.is_written_off(store(), stored),
        responses=life_cycle.count_responses(store(), stored),
        suggested_share=forecasts.suggested_share(survey),
        offered=mechanisms.offered(survey),
        usual=mechanisms.for_shares(survey),
        splitters=list(filter(can_split_by, survey.questions)),
        max_rounds=MAX_ROUNDS,
        refusal=refusal,
    )


def _confirmation(stored: StoredSurvey, wanted: BatchRequest) -> str:
    batch = publish.preview(store(), stored, wanted)
    # The form sends this idempotency key back, so that a double click is charged only once.
    key, regrouped = secrets.token_urlsafe(16), regrouping.under_each_grouping
    return survey_page("confirm_release", stored, batch=batch, key=key, regrouped=regrouped)


def publish_results(slug: str) -> ResponseReturnValue:
    stored, form = survey_at(slug), request.form
    if request.method == "GET" or "back" in form:
        return _page(stored)
    try:
        wanted = release_form.typed_request(stored.survey, form)
        if "confirm" not in form:
            return _confirmation(stored, wanted)
        made = publish.release_all(store(), stored, wanted, form["confirm"], actor())
    except InvalidInput as refusal:
        worded = release_form.in_form_words(refusal, stored.survey, form)
        return _page(stored, worded), status_of(refusal)
    except Conflict as refusal:
        return _page(stored, refusal), status_of(refusal)
    flash(f"Published. Anyone can now read {'them' if made[1:] else 'it'} on the results page.")
    return redirect(url_for(".publish_results", slug=slug), 303)
