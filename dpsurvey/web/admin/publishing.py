"""Choosing releases, seeing their cost, and confirming them.

The Publish tab offers a joint release. With `single` in its address it offers the other mechanisms.

Its forms send `preview`, and are then redirected to an address that holds what was typed, so that
Back and reload work on every page. A POST without that field gets its page as the reply.
"""

import secrets
from collections.abc import Collection
from typing import Any
from urllib.parse import urlencode

from flask import flash, g, get_flashed_messages, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from dpsurvey.errors import Conflict, InvalidInput, Refusal
from dpsurvey.model.releases import BatchRequest, JointRequest
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.privacy.accounting import MAX_ROUNDS
from dpsurvey.service.planning.suggestion import suggest
from dpsurvey.service.publishing import history, mechanisms, prospects, publish, regrouping
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin import release_form
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.admin.release_form import Typed
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.http.problems import status_of

# Proxies refuse long addresses. A request with a longer query than this is not redirected.
_LONGEST_QUERY = 3000


def _page(template: str, stored: StoredSurvey, typed: Typed, **values: Any) -> str:
    responses = life_cycle.count_responses(store(), stored)
    return survey_page(
        template, stored, typed=typed, responses=responses, numbered=history.numbered, **values
    )


def _tab(
    stored: StoredSurvey,
    typed: Typed,
    refusal: Refusal | None = None,
    repeats: history.Repeats | None = None,
) -> str:
    survey, left = stored.survey, publish.remainder(store(), stored)
    releases, budget = publish.published(store(), stored)
    return _page(
        "publish",
        stored,
        typed,
        single="single" in request.args or release_form.is_single(typed),
        steps=history.in_steps(releases),
        budget=budget,
        left=left,
        written_off=publish.is_written_off(store(), stored),
        suggestion=suggest(stored, releases, left),
        offered=mechanisms.offered(survey),
        usual=mechanisms.for_shares(survey),
        splitters=survey.splitting_questions,
        max_rounds=MAX_ROUNDS,
        refusal=refusal and release_form.in_form_words(refusal, survey, typed, left),
        repeats=repeats,
    )


def _confirmation(
    stored: StoredSurvey, typed: Typed, flags: Collection[str]
) -> ResponseReturnValue:
    wanted = release_form.typed_request(stored.survey, typed)
    # This is read before the pricing, so that a release made in between makes the page outdated.
    seen = publish.last_number(store(), stored)
    releases, _ = publish.published(store(), stored)
    repeats = history.repeated_by(stored.survey, wanted, releases)
    try:
        step = (
            publish.preview_joint(store(), stored, wanted)
            if isinstance(wanted, JointRequest)
            else publish.preview(store(), stored, wanted)
        )
    except Conflict as refusal:
        # This is where Back leads after publishing. It is no mistake, so it gets no error.
        if repeats.is_whole and release_form.is_overspending(refusal):
            return _tab(stored, MultiDict(), repeats=repeats), status_of(refusal)
        raise
    is_outdated = f"outdated-{seen}" in flags
    page = _page(
        "confirm_release" if isinstance(wanted, BatchRequest) else "confirm_joint",
        stored,
        typed,
        step=step,
        # The form sends this idempotency key back, so that a double click is charged only once.
        key=secrets.token_urlsafe(16),
        seen=seen,
        repeats=repeats,
        is_outdated=is_outdated,
        prospects=prospects,
        regrouped=regrouping.under_each_grouping,
    )
    return page, 409 if is_outdated else 200


def _address(stored: StoredSurvey, typed: Typed, *flags: str) -> str:
    """Return the tab's address with these flags, for the form that `typed` is from."""
    flags = ("single", *flags) if release_form.is_single(typed) else flags
    tab = url_for(".publish_results", slug=stored.survey.slug)
    return f"{tab}?{'&'.join(flags)}" if flags else tab


def _publish(stored: StoredSurvey, typed: Typed) -> ResponseReturnValue:
    wanted, form = release_form.typed_request(stored.survey, typed), request.form
    seen = form.get("seen", type=int)
    made = publish.release_all(store(), stored, wanted, form["confirm"], actor(), seen)
    get_flashed_messages()  # A reply that was lost may have left the same message waiting.
    them = "them" if made[1:] else "it"
    flash(f"Published as {history.numbered(made)}. Anyone can now read {them} on the results page.")
    return redirect(_address(stored, typed), 303)


def _next_page(stored: StoredSurvey, typed: Typed, *flags: str) -> ResponseReturnValue:
    """Show the form or the confirmation, by way of a redirect if one of the tab's forms asks."""
    query = urlencode(list(typed.items(multi=True)))
    if "preview" in request.form and len(query) <= _LONGEST_QUERY:
        return redirect(_address(stored, typed, *flags, query), 303)
    if "back" in flags:
        return _tab(stored, typed)
    return _confirmation(stored, typed, [*flags, *request.args])


def publish_results(slug: str) -> ResponseReturnValue:
    stored, is_post = survey_at(slug), request.method == "POST"
    sent = request.form if is_post else request.args
    typed = release_form.choices(sent, publish.remainder(store(), stored))
    if not g.owns_survey or not (is_post or "preview" in sent):
        return _tab(stored, typed)
    try:
        if "back" in sent:
            return _next_page(stored, typed, "back")
        if not is_post or "confirm" not in sent:
            return _next_page(stored, typed, "preview")
        try:
            return _publish(stored, typed)
        except Conflict:
            # Pricing it again gives the new figures, or else the reason for the refusal.
            # The flag lapses with the next release, so that Back does not bring its notice again.
            outdated = f"outdated-{publish.last_number(store(), stored)}"
            return _next_page(stored, typed, "preview", outdated)
    except (InvalidInput, Conflict) as refusal:
        return _tab(stored, typed, refusal), status_of(refusal)
