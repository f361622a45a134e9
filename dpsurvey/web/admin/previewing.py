"""Seeing the form as respondents will: the preview and the ethics pack."""

from dataclasses import replace
from typing import Any

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from dpsurvey.model.languages import english_name
from dpsurvey.model.responses import Answers
from dpsurvey.model.versions import own_to_arms
from dpsurvey.service.planning import advice
from dpsurvey.web.admin import closing_date
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import survey_at
from dpsurvey.web.respondent import arms
from dpsurvey.web.respondent.language import chosen_language
from dpsurvey.web.respondent.pages import Pages
from dpsurvey.web.respondent.steps import take_step


def _preview_pages(slug: str) -> Pages:
    stored = survey_at(slug)
    chosen, address = arms.in_query(stored.survey), url_for(".preview_survey", slug=slug)
    return Pages(
        stored,
        chosen_language(stored.survey.languages),
        action=f"{address}?{arms.as_query(chosen)}" if chosen else address,
        declined=url_for(".preview_survey", slug=slug, page="declined"),
        preview_end=url_for(".preview_survey", slug=slug, page="thanks"),
        chosen_arms=chosen,
    )


def preview_survey(slug: str) -> ResponseReturnValue:
    """Show the form, or with `at` the page that has this question, section, grid or note."""
    pages = _preview_pages(slug)

    def check_and_discard(submission: dict[str, Any]) -> ResponseReturnValue:
        Answers(pages.stored.survey, submission["answers"])
        return redirect(pages.link(str(pages.preview_end)), 303)

    if request.method == "POST":
        return take_step(pages, check_and_discard)
    if (page := request.args.get("page")) in ("thanks", "declined"):
        return pages.render(page, completed=True)
    if (at := request.args.get("at", "welcome")) != "welcome":
        return replace(pages, chosen_arms={}).questions(
            pages.stored.survey.offered_levels[0], at=at
        )
    return pages.start()


def ethics_pack(slug: str) -> str:
    pages = replace(_preview_pages(slug), chosen_arms={})
    survey = pages.stored.survey
    copies = {
        own: Markup(replace(pages, language=own, prefix=f"{n or ''}").render("printed"))
        for n, own in enumerate(survey.languages)
    }
    return survey_page(
        "ethics",
        pages.stored,
        review=advice.review(survey),
        copies=copies,
        own_to_arms=own_to_arms,
        over_waves=pages.over_waves,
        english_name=english_name,
        closing=survey.closes_at and closing_date.written(survey.closes_at),
    )
