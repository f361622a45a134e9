"""Rendering the form's pages. The organiser's preview and the ethics pack use the same ones."""

import hmac
import math
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from flask import current_app, render_template, request, url_for
from flask_babel import gettext
from jinja2.utils import htmlsafe_json_dumps
from werkzeug.datastructures import MultiDict

from dpsurvey.model import versions
from dpsurvey.model.levels import DEFAULT_LEVELS, Level
from dpsurvey.model.promise import Promise, SummedBounds, over_waves
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.randomized_response import randomizer
from dpsurvey.service.surveys import waves
from dpsurvey.web.context import store
from dpsurvey.web.respondent import arms, links, sizes
from dpsurvey.web.respondent.fields import Field, fields_of
from dpsurvey.web.respondent.language import chosen_language, writing_in
from dpsurvey.web.respondent.script_rules import script_rules

Faults = dict[str | int, str]  # from a question's id to "required" or "invalid"

EXAMPLE_DRAWS = 20
_SECONDS_FOR_A_QUESTION = 15
_DEFAULT_LABELS = {level.label for level in DEFAULT_LEVELS}


def level_label(level: Level) -> str:
    """Translate the label of a default level. An organiser's own labels are left alone."""
    if level.label not in _DEFAULT_LABELS:
        return level.label
    labels = {
        "Strongest": gettext("Strongest"),
        "Strong": gettext("Strong"),
        "Moderate": gettext("Moderate"),
        "Light": gettext("Light"),
    }
    return str(labels[level.label])


def example_draws(promise: Promise) -> list[int]:
    """Randomize a made-up answer, outcome 0, many times at the rate that the level's card gives."""
    example = randomizer(promise.level.epsilon, promise.fewest_outcomes)
    return [example.report(0) for _ in range(EXAMPLE_DRAWS)]


@dataclass(frozen=True)
class Pages:
    stored: StoredSurvey
    language: str
    action: str  # where the forms go
    declined: str  # where "No, thanks" goes
    preview_end: str | None = None  # in a preview, the last page
    prefix: str = ""  # for the ids of elements, where one page has several copies of the form
    chosen_arms: Mapping[str, str] | None = None  # in a preview; if empty, all arms are shown

    @classmethod
    def public(cls, stored: StoredSurvey) -> "Pages":
        start, declined = (
            url_for(f"respondent.{name}", slug=stored.survey.slug) for name in ("start", "declined")
        )
        return cls(stored, chosen_language(stored.survey.languages), start, declined)

    @cached_property
    def shown(self) -> Survey:
        return self.stored.survey.in_language(self.language)

    @cached_property
    def fields(self) -> dict[str, Field]:
        return fields_of(self.stored.survey, self.language)

    @cached_property
    def draw(self) -> str:
        """Return the random value that picks this respondent's arms, if they are to be picked."""
        if self.chosen_arms is not None or not self.stored.survey.assigned_questions:
            return ""
        return self.carried_draw or arms.new_draw()

    @property
    def carried_draw(self) -> str:
        return (self.stored.survey.assigned_questions and arms.carried_draw()) or ""

    @cached_property
    def version(self) -> versions.Version:
        own = arms.arms_for(self.stored, self.draw) if self.draw else self.chosen_arms
        return versions.Version(self.shown, own or {})

    @cached_property
    def most_asked(self) -> int:
        return versions.most_asked(self.stored.survey)

    @property
    def all_versions_randomize(self) -> bool:
        return versions.all_randomize(self.stored.survey)

    @cached_property
    def over_waves(self) -> SummedBounds:
        return over_waves(waves.all_of(store(), self.stored), self.stored)

    @property
    def is_brief(self) -> bool:
        """Return whether the welcome has more to say than usual, and so says the rest briefly."""
        survey = self.stored.survey
        return bool(
            survey.assigned_questions or survey.shown_by_code or self.over_waves.are_several
        )

    @property
    def hides_address(self) -> bool:
        """Return whether the address has somebody else's parameters, which must go no further."""
        return not self.preview_end and links.has_other_parameters()

    @property
    def edition(self) -> str:
        """Return a mark that tells this survey from any other that has had its address."""
        key = str(current_app.secret_key).encode()
        return hmac.new(key, f"edition {self.stored.key}".encode(), "sha256").hexdigest()[:8]

    @property
    def invitation(self) -> str:
        """Return the code in the link. A survey that is open to anyone has no use for one."""
        return links.invitation() if self.stored.survey.access == "invitation" else ""

    @property
    def minutes(self) -> int:
        seconds = _SECONDS_FOR_A_QUESTION * self.most_asked
        return self.shown.minutes or 1 + math.ceil(seconds / 60)

    def link(self, url: str, **query: str) -> str:
        """Add the language to an address, which is the only place where the choice is kept."""
        query = ({"lang": self.language} if self.stored.survey.translations else {}) | query
        added = urlencode({name: value for name, value in query.items() if value})
        return f"{url}{'&' if '?' in url else '?'}{added}" if added else url

    def preview_of(self, question_id: str, arm: str) -> str:
        """Return the address of the organiser's preview, with one of its arms changed."""
        chosen = {**(self.chosen_arms or {}), question_id: arm}
        return f"{self.action.partition('?')[0]}?{arms.as_query(chosen)}"

    def render(self, name: str, **values: Any) -> str:
        with writing_in(self.language):
            return render_template(
                f"respondent/{name}.html",
                pages=self,
                survey=self.shown,
                language=self.language,
                level_label=level_label,
                example_draws=example_draws,
                **values,
            )

    def start(self, **values: Any) -> str:
        # The id is made before anything is typed, so that a reload of any later step keeps it.
        submission_id = request.form.get("submission_id") or secrets.token_urlsafe(24)
        return self.render("start", submission_id=submission_id, **values)

    def questions(
        self, level: Level, filled: MultiDict[str, str] | None = None, **values: Any
    ) -> str:
        survey = self.stored.survey
        is_sent_as_it_is = survey.randomize_on == "server" and "scripted" not in request.form
        most_padding = sizes.padding_range(survey) if is_sent_as_it_is else 0
        rules = script_rules(self.version, self.fields)
        number = survey.level_number(level.id)
        has_reports = survey.randomize_on == "device" and self.version.arms
        return self.render(
            "questions",
            promise=Promise(self.shown, self.shown.levels[number]),
            settled=arms.settled_reports(self.version, number) if has_reports else None,
            filled=filled or MultiDict(),
            rules=htmlsafe_json_dumps(rules, current_app.json.dumps, separators=(",", ":")),
            length=sizes.padded_length(survey),
            padding=sizes.Padding.draw(0 if self.preview_end else most_padding),
            **{"faults": {}} | values,
        )
