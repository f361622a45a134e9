"""The frame around a survey's pages: its title and its tabs."""

from typing import Any

from flask import render_template, request

from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.surveys import waves
from dpsurvey.web.context import store

_MANAGE = {"admin.edit_people": "People", "admin.manage_survey": "Manage"}
_DRAFT_TABS = {
    "admin.edit_survey": "Questions",
    "admin.plan_survey": "Plan",
    "admin.edit_weights": "Weights",
    "admin.edit_look": "Look",
    "admin.preview_survey": "Preview",
    "admin.ethics_pack": "Ethics pack",
    "admin.open_survey": "Open",
}
_LATER_TABS = {
    "admin.dashboard": "Estimates",
    "admin.show_trend": "Trend",
    "admin.compare": "Compare",
    "admin.edit_weights": "Weights",
    "admin.share_survey": "Share",
    "admin.publish_results": "Publish",
    "admin.edit_report": "Report",
    "admin.export": "Export",
    "admin.edit_look": "Look and words",
}
# These pages have no tab of their own, and belong to another.
_UNDER = {
    "admin.question_estimates": "admin.dashboard",
    "admin.merge_options": "admin.dashboard",
    "admin.internal_report": "admin.edit_report",
    "admin.adopt_budget": "admin.plan_survey",
    "admin.apply_design": "admin.plan_survey",
    "admin.combine_questions": "admin.plan_survey",
    "admin.download_invitations": "admin.share_survey",
    "admin.set_closing_date": "admin.share_survey",
    "admin.close_survey": "admin.share_survey",
    "admin.delete_survey": "admin.manage_survey",
}
# A filter stays on while the organiser goes between these tabs.
_FILTERED = {"admin.dashboard", "admin.show_trend", "admin.compare"}


def survey_page(template: str, stored: StoredSurvey, **values: Any) -> str:
    """Render a template that extends admin/survey.html."""
    survey, where = stored.survey, list(filter(None, request.args.getlist("where")))
    all_waves = waves.all_of(store(), stored)
    can_weight = stored.state == "draft" or survey.splitting_questions
    unused = {"admin.show_trend": not all_waves[1:], "admin.edit_weights": not can_weight}
    tabs = (_DRAFT_TABS if stored.state == "draft" else _LATER_TABS) | _MANAGE
    return render_template(
        f"admin/{template}.html",
        stored=stored,
        survey=survey,
        tabs={endpoint: label for endpoint, label in tabs.items() if not unused.get(endpoint)},
        current_tab=_UNDER.get(request.endpoint or "", request.endpoint),
        all_waves=all_waves,
        where=where,
        filtered_tabs=_FILTERED,
        **values,
    )
