"""The People tab, which says who can see a survey and lets its owners change that."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from dpsurvey.errors import Conflict, InvalidInput, NotFound, Refusal
from dpsurvey.model.accounts import NewMember
from dpsurvey.service.access import offices
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.http.problems import status_of


def _page(slug: str, refusal: Refusal | None = None) -> ResponseReturnValue:
    stored = survey_at(slug)
    page = survey_page("people", stored, people=offices.people(store(), stored), refusal=refusal)
    return page, status_of(refusal) if refusal else 200


def edit_people(slug: str) -> ResponseReturnValue:
    if request.method != "POST":
        return _page(slug)
    if "shared" in request.form:
        offices.set_shared(store(), slug, is_shared := request.form["shared"] == "yes", actor())
        flash("The survey is now shared." if is_shared else "The survey is no longer shared.")
        return redirect(url_for(".edit_people", slug=slug), 303)
    try:
        wanted = NewMember.parse({name: request.form.get(name, "") for name in ("name", "role")})
        role = None if wanted.role == "none" else wanted.role
        account = offices.set_member(store(), slug, wanted.name, role, actor())
    except (InvalidInput, Conflict, NotFound) as refusal:
        return _page(slug, refusal)
    became = {"owner": "now an owner of", "viewer": "now a viewer of", None: "taken off"}[role]
    flash(f"{account.name} is {became} this survey.")
    has_left = role is None and account == current_user.account
    return redirect(url_for(".home") if has_left else url_for(".edit_people", slug=slug), 303)
