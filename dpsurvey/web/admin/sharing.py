"""Getting an open survey to people, and closing it."""

import csv
import io

import segno
from flask import Response, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import InvalidInput
from dpsurvey.service.surveys import invitations, life_cycle
from dpsurvey.web.admin import fields
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at


def _link(slug: str) -> str:
    return url_for("respondent.start", slug=slug, _external=True)


def _page(slug: str, refusal: InvalidInput | None = None) -> str:
    stored = survey_at(slug)
    made, spent = invitations.count(store(), stored)
    return survey_page(
        "share",
        stored,
        link=_link(slug),
        made=made,
        spent=spent,
        closes_at=fields.moment_text(stored.survey.closes_at),
        clock=fields.server_clock(),
        refusal=refusal,
    )


def share_survey(slug: str) -> str:
    return _page(slug)


def qr_code(slug: str) -> Response:
    picture = io.BytesIO()
    segno.make_qr(_link(survey_at(slug).survey.slug)).save(picture, "png", scale=16)
    return Response(picture.getvalue(), mimetype="image/png")


def download_invitations(slug: str) -> ResponseReturnValue:
    try:
        count = fields.whole_number(request.form.get("count", ""))
        wanted = invitations.InvitationRequest.parse({"count": count})
        codes = invitations.create(store(), slug, wanted, actor())
    except InvalidInput as refusal:
        return _page(slug, refusal), 422
    table, link = io.StringIO(), _link(slug)
    csv.writer(table).writerows([("code", "url"), *((c, f"{link}?invitation={c}") for c in codes)])
    name = {"Content-Disposition": f"attachment; filename={slug}-invitations.csv"}
    return Response(table.getvalue(), mimetype="text/csv", headers=name)


def set_closing_date(slug: str) -> ResponseReturnValue:
    closes_at = fields.moment(request.form.get("closes_at", ""))
    try:
        life_cycle.set_closing_date(store(), slug, closes_at, actor())
    except InvalidInput as refusal:
        return _page(slug, refusal), 422
    flash("The closing date is saved.")
    return redirect(url_for(".share_survey", slug=slug), 303)


def close_survey(slug: str) -> ResponseReturnValue:
    if "confirm" not in request.form:
        return _page(slug, InvalidInput.at("confirm", "tick the box to close the survey")), 422
    life_cycle.close_survey(store(), slug, actor())
    flash("The survey is closed.")
    return redirect(url_for(".dashboard", slug=slug), 303)
