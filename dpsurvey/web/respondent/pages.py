"""The steps of the form. The organiser's preview goes through the same ones."""

import hmac
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flask import Response, current_app, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import force_locale, gettext
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import TooManyRequests

from dpsurvey.errors import InvalidInput, Unavailable
from dpsurvey.model.languages import own_language
from dpsurvey.model.levels import DEFAULT_LEVELS, Level
from dpsurvey.model.responses import applicable_answers
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.privacy.randomized_response import randomizer
from dpsurvey.web.http.problems import RETRY_AFTER_SECONDS
from dpsurvey.web.respondent import sizes
from dpsurvey.web.respondent.fields import Field, fields_of, script_rules

Faults = dict[str | int, str]  # from a question's id to "required" or "invalid"

PRACTICE_DRAWS = 20
_BYTES_FOR_A_LEVEL = 4096  # for its label, and the warnings that only some levels get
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


@dataclass(frozen=True)
class Pages:
    stored: StoredSurvey
    action: str  # where the forms go
    declined: str  # where "No, thanks" goes
    preview_end: str | None = None  # in a preview, the last page

    @cached_property
    def fields(self) -> dict[str, Field]:
        return fields_of(self.stored.survey)

    @property
    def edition(self) -> str:
        """Return a mark that tells this survey from any other that has had its address."""
        key = str(current_app.secret_key).encode()
        return hmac.new(key, f"edition {self.stored.key}".encode(), "sha256").hexdigest()[:8]

    def render(self, name: str, **values: Any) -> str:
        survey = self.stored.survey
        with force_locale(own_language(survey.language)):
            return render_template(
                f"respondent/{name}.html",
                pages=self,
                survey=survey,
                level_label=level_label,
                form=request.form,
                **values,
            )

    def start(self, **values: Any) -> str:
        # The id is made before anything is typed, so that a reload of any later step keeps it.
        submission_id = request.form.get("submission_id") or secrets.token_urlsafe(24)
        invitation = request.values.get("invitation", "")
        return self.render("start", submission_id=submission_id, invitation=invitation, **values)

    def step(self, send: Callable[[dict[str, Any]], ResponseReturnValue]) -> ResponseReturnValue:
        """Answer a POST from either page. `send` is called with the finished submission."""
        survey, form = self.stored.survey, request.form
        # Another survey's page made other promises, and its codes stand for other answers.
        if form.get("edition", self.edition) != self.edition:
            return self.start(replaced=True), 409
        try:
            level = survey.levels[survey.level_number(form.get("level"))]
        except InvalidInput:
            return self.start(level_missing=True), 422
        if "practice" in form:
            truth, practice = int(form["practice"] != "yes"), randomizer(level.epsilon, 2)
            draws = [practice.report(truth) == 0 for _ in range(PRACTICE_DRAWS)]
            return self.start(practice=draws)
        if "send" not in form or survey.randomize_on == "device":
            return self.questions(level, MultiDict(), {})
        submission = {
            "submission_id": form.get("submission_id"),
            "level": level.id,
            "invitation": form.get("invitation") or None,
            "answers": self._read_answers(),
        }
        try:
            return send(submission)
        except InvalidInput as refusal:
            if not all(problem.path[0] == "answers" for problem in refusal.problems):
                raise
            faults = {p.path[-1]: p.code for p in refusal.problems}
            return self._filled_in_again(level, faults), 422
        except Unavailable:
            return self._send_again(level, 503, RETRY_AFTER_SECONDS)
        except TooManyRequests as refusal:
            return self._send_again(level, 429, refusal.retry_after)

    def _read_answers(self) -> dict[str, Any]:
        """Read the answers that apply. Without JavaScript, those that do not were on show too."""
        survey = self.stored.survey
        given = {
            question.id: question.answer_from_form(*self.fields[question.id].sent(request.form))
            for question in survey.asked_questions
        }
        return {name: given[name] for name in applicable_answers(survey, given) if name in given}

    def questions(
        self, level: Level, filled: MultiDict[str, str], faults: Faults, unavailable: bool = False
    ) -> str:
        survey = self.stored.survey
        needs_padding = survey.randomize_on == "server" and not self.preview_end
        return self.render(
            "questions",
            level=level,
            filled=filled,
            faults=faults,
            unavailable=unavailable,
            rules=script_rules(self.fields),
            length=sizes.padded_length(survey),
            padding=sizes.Padding.draw(sizes.padding_range(survey) if needs_padding else 0),
        )

    def _filled_in_again(self, level: Level, faults: Faults) -> Response:
        """Show the form as it was filled in, at a length that is the same for everybody."""
        # Ticks, numbers and messages are shorter than what the empty form has for each question.
        empty = self.questions(self.stored.survey.levels[0], MultiDict(), {})
        page = self.questions(level, request.form, faults, unavailable=not faults)
        return sizes.of_one_length(page, 2 * len(empty.encode()) + _BYTES_FOR_A_LEVEL)

    def _send_again(self, level: Level, status: int, seconds: object) -> ResponseReturnValue:
        return self._filled_in_again(level, {}), status, {"Retry-After": str(seconds)}
