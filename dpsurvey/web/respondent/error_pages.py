"""The pages that respondents and the public get when something goes wrong, in their language."""

from contextlib import suppress

from flask import Response, make_response, redirect, render_template, request

from dpsurvey.model.languages import OWN_LANGUAGES
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.context import store
from dpsurvey.web.respondent import links
from dpsurvey.web.respondent.language import chosen_language, writing_in
from dpsurvey.web.respondent.pages import Pages


def error_page(status: int) -> Response:
    """Explain a status. A draft gets the same page as a survey that does not exist."""
    if status == 404 and request.method == "GET" and (address := links.mended_address()):
        return make_response(redirect(address))
    with suppress(Exception):  # Reading the survey may be just what went wrong.
        if request.path.startswith("/s/"):
            stored = life_cycle.last_known(store(), request.path.split("/")[2])
            return make_response(Pages.public(stored).render("error", status=status), status)
    with writing_in(language := chosen_language(OWN_LANGUAGES)):
        page = render_template("respondent/error.html", status=status, language=language)
    return make_response(page, status)
