"""Making a draft from an uploaded file."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import InvalidInput
from dpsurvey.service.surveys import definitions, life_cycle
from dpsurvey.web.admin.home import home_page
from dpsurvey.web.context import actor, store


def upload_survey() -> ResponseReturnValue:
    try:
        if not (file := request.files.get("definition")):
            raise InvalidInput.at("definition", "choose a file")
        stored = life_cycle.upload(store(), definitions.read(file.stream), actor())
    except InvalidInput as refusal:
        return home_page(refusal), 422
    flash(f"Uploaded as a draft, at the address {stored.survey.slug}.")
    return redirect(url_for(".plan_survey", slug=stored.survey.slug), 303)
