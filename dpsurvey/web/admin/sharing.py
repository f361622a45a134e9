"""Getting an open survey to people, and closing it."""

import csv
import io
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import segno
from flask import Response, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Refusal
from dpsurvey.service.surveys import invitations, life_cycle
from dpsurvey.web.admin import closing_date, fields, once
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.http.problems import status_of


def _link(slug: str) -> str:
    return url_for("respondent.start", slug=slug, _external=True)


def _is_local(link: str) -> bool:
    """Return whether a link leads each reader to their own computer."""
    host = urlsplit(link).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host.rpartition(".")[2] == "localhost"


def _page(slug: str, refusal: Refusal | None = None, **values: Any) -> str:
    stored = survey_at(slug)
    made, spent = invitations.count(store(), stored)
    return survey_page(
        "share",
        stored,
        link=_link(slug),
        is_local=_is_local(_link(slug)),
        made=made,
        spent=spent,
        closing=closing_date.shown(stored, refusal),
        refusal=refusal,
        **values,
    )


def share_survey(slug: str) -> str:
    return _page(slug)


def qr_code(slug: str) -> Response:
    picture = io.BytesIO()
    segno.make_qr(_link(survey_at(slug).survey.slug)).save(picture, "png", scale=16)
    return Response(picture.getvalue(), mimetype="image/png")


def download_invitations(slug: str) -> ResponseReturnValue:
    """Make links, or download them.

    A download leaves its page as it was. So the page first asks to `make` the links, and gets a
    new page with the new count. That page's form holds their `seed`, and downloads them.
    """
    form = request.form
    seed = form.get("seed") or once.secret()
    try:
        count = fields.whole_number(form.get("count", ""))
        wanted = invitations.InvitationRequest.parse({"count": count})
        if "seed" in form or once.is_repeat():
            codes = invitations.made_from(store(), slug, wanted, seed)
        else:
            codes = invitations.create(store(), slug, wanted, actor(), seed)
    except (InvalidInput, Conflict) as refusal:
        return _page(slug, refusal), status_of(refusal)
    if "make" in form:
        return _page(slug, ready={"count": count, "seed": seed, "is_repeat": once.is_repeat()})
    table, link = io.StringIO(), _link(slug)
    csv.writer(table).writerows([("code", "url"), *((c, f"{link}?invitation={c}") for c in codes)])
    name = {"Content-Disposition": f"attachment; filename={slug}-invitations.csv"}
    return Response(table.getvalue(), mimetype="text/csv", headers=name)


def set_closing_date(slug: str) -> ResponseReturnValue:
    try:
        flash(closing_date.save(slug))
    except (InvalidInput, Conflict) as refusal:
        return _page(slug, refusal), status_of(refusal)
    return redirect(url_for(".share_survey", slug=slug), 303)


def close_survey(slug: str) -> ResponseReturnValue:
    if "confirm" not in request.form:
        return _page(slug, InvalidInput.at("confirm", "tick the box to close the survey")), 422
    if survey_at(slug).state != "closed":  # Another tab or the closing date may have been first.
        life_cycle.close_survey(store(), slug, actor())
    flash("The survey is closed.")
    return redirect(url_for(".dashboard", slug=slug), 303)
