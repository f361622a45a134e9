"""Between building and opening: the preview, the ethics pack and the last check."""

from typing import Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from dpsurvey.model.responses import Answers
from dpsurvey.service.planning import advice
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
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
    return pages.start()


def ethics_pack(slug: str) -> str:
    stored = survey_at(slug)
    review = advice.review(stored.survey)
    shown = Markup(_preview_pages(slug).render("printed"))
    return survey_page("ethics", stored, review=review, shown=shown)


def open_survey(slug: str) -> ResponseReturnValue:
    if request.method == "POST":
        life_cycle.open_survey(store(), slug, actor())
        flash("The survey is open.")
    stored = survey_at(slug)
    if stored.state != "draft":
        return redirect(url_for(".share_survey", slug=slug), 303)
    return survey_page("open", stored, review=advice.review(stored.survey))
