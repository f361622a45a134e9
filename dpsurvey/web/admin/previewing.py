"""Seeing the form as respondents will: the preview and the ethics pack."""

from typing import Any

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.datastructures import MultiDict

from dpsurvey.model.responses import Answers
from dpsurvey.service.planning import advice
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import survey_at
from dpsurvey.web.respondent.pages import Pages


def _preview_pages(slug: str) -> Pages:
    return Pages(
        survey_at(slug),
        action=url_for(".preview_survey", slug=slug),
        declined=url_for(".preview_survey", slug=slug, page="declined"),
        preview_end=url_for(".preview_survey", slug=slug, page="thanks"),
    )


def preview_survey(slug: str) -> ResponseReturnValue:
    pages = _preview_pages(slug)

    def check_and_discard(submission: dict[str, Any]) -> ResponseReturnValue:
        Answers(pages.stored.survey, submission["answers"])
        return redirect(str(pages.preview_end), 303)

    if request.method == "POST":
        return pages.step(check_and_discard)
    if (page := request.args.get("page")) in ("thanks", "declined"):
        return pages.render(page, completed=True)
    if request.args.get("at", "welcome") != "welcome":
        return pages.questions(pages.stored.survey.levels[0], MultiDict(), {})
    return pages.start()


def ethics_pack(slug: str) -> str:
    stored = survey_at(slug)
    review = advice.review(stored.survey)
    shown = Markup(_preview_pages(slug).render("printed"))
    return survey_page("ethics", stored, review=review, shown=shown)
