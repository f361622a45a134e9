"""Choosing a release, seeing its cost, and confirming it."""

import secrets
from typing import Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Refusal
from dpsurvey.model.releases import ReleaseRequest
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service import plan, publish, surveys
from dpsurvey.web.admin import fields
from dpsurvey.web.admin.frame import STARTED, blueprint, survey_page, tab
from dpsurvey.web.context import store
from dpsurvey.web.problems import status_of


def _typed_request() -> ReleaseRequest:
    form = request.form
    given: dict[str, Any] = {name: form.get(name) for name in ("question", "mechanism")}
    given["share"] = fields.percentage(form.get("share", ""))
    counts = (name for name in ("min_group", "max_groups") if form.get(name))
    return ReleaseRequest.parse(given | {name: fields.whole_number(form[name]) for name in counts})


def _page(stored: StoredSurvey, refusal: Refusal | None = None) -> str:
    releases, budget = publish.published(store(), stored)
    return survey_page(
        "publish",
        stored,
        releases=releases,
        budget=budget,
        responses=surveys.count_responses(store(), stored),
        suggested_share=plan.suggested_share(stored.survey),
        refusal=refusal,
    )


@blueprint.route("/s/<slug>/publish", methods=["GET", "POST"])
@tab(50, "Publish", STARTED)
def publish_results(slug: str) -> ResponseReturnValue:
    stored = surveys.get(store(), slug)
    if request.method == "GET" or "back" in request.form:
        return _page(stored)
    try:
        wanted = _typed_request()
        if "confirm" not in request.form:
            offer = publish.preview(store(), stored, wanted)
            # The key makes a double click on the confirmation one release.
            key = secrets.token_urlsafe(16)
            return survey_page("confirm_release", stored, wanted=wanted, offer=offer, key=key)
        publish.release(store(), stored, wanted, request.form["confirm"])
    except (InvalidInput, Conflict) as refusal:
        return _page(stored, refusal), status_of(refusal)
    flash("Published. Anyone can now read it on the results page.")
    return redirect(url_for(".publish_results", slug=slug), 303)
