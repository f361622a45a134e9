"""One response: what a respondent sends, their true answers, and the report that is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NoReturn

from pydantic import Field, StringConstraints

from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.base import MAX_PROBLEMS, Frozen, explained
from dpsurvey.model.conditions import all_hold
from dpsurvey.model.items import NOT_ASKED
from dpsurvey.model.questions import Question, Unacceptable
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.randomized_response import randomizer, report_each

# Any survey takes a body of this size. One whose answers can need more takes what they need.
MAX_RESPONSE_BYTES = 64 << 10

MAX_ID_LENGTH = 64

SubmissionId = Annotated[
    str,
    StringConstraints(strict=True, min_length=16, max_length=MAX_ID_LENGTH),
    explained("must be a random string of 16 to 64 characters"),
]


class Submission(Frozen):
    """What a respondent sends: `answers`, or `reports` if their device does the randomizing."""

    submission_id: SubmissionId
    level: Annotated[str, Field(strict=True, repr=False)]
    answers: dict[str, Any] | None = Field(
        default=None,
        repr=False,
        description="By question id. Leave out combined questions. For an assigned question, draw "
        "an option at random and send it.",
    )
    reports: dict[str, Any] | None = Field(
        default=None,
        repr=False,
        description="By question id, with the combined questions and without the unstored ones.",
    )
    invitation: Annotated[str, Field(strict=True)] | None = Field(default=None, repr=False)


@dataclass(frozen=True)
class Report:
    """What is stored: a level's number, and one outcome for each of the survey's items."""

    level: int
    outcomes: tuple[int, ...]

    def values(self, survey: Survey) -> dict[str, Any]:
        return {
            question.id: question.value(
                [self.outcomes[number] for number in survey.item_numbers[question.id]]
            )
            for question in survey.stored_questions
        }


class Answers:
    """One person's true answers. They cannot be shown or saved, only turned into a report."""

    __slots__ = ("_on_device", "_outcomes", "_survey")

    def __init__(self, survey: Survey, given: Mapping[str, Any], on_device: bool = False) -> None:
        """Check the answers. With `on_device`, those to randomized questions are reports.

        Plain questions depend only on plain ones, so their skip logic and their combining are
        checked in either case. Whether a device applied the rest cannot be seen from its reports.
        """
        field = "reports" if on_device else "answers"
        unknown = [name for name in given if name not in survey.by_id][:MAX_PROBLEMS]
        problems = [Problem((field, name), "is not a question here") for name in unknown]
        self._survey, self._on_device = survey, on_device
        self._outcomes: list[int] = []
        answers = applicable_answers(survey, given)
        for question in survey.questions:
            value = given.get(question.id)
            if question.id in given and (reason := _why_not_sent(question, on_device)):
                problems.append(Problem((field, question.id), f"must be left out: {reason}"))
                continue
            try:
                if on_device and not question.plain:
                    self._outcomes += question.outcomes_of_report(value) if question.stored else []
                elif question.combined:
                    self._outcomes += _combined_outcomes(question, value, answers)
                else:
                    outcomes = _true_outcomes(question, value, question.id in answers)
                    self._outcomes += outcomes if question.stored else []
            except Unacceptable as error:
                message, code = ("is required", "required") if value is None else (error, "invalid")
                problems.append(Problem((field, question.id), str(message), code))
        if problems:
            raise InvalidInput(*problems)

    def __repr__(self) -> str:
        return "Answers(hidden)"

    def __reduce__(self) -> NoReturn:
        raise TypeError("true answers are never saved")

    def randomize(self, level: int) -> Report:
        if self._on_device:
            return Report(level, tuple(self._outcomes))
        epsilon = self._survey.levels[level].epsilon
        pairs = list(zip(self._survey.items, self._outcomes, strict=True))
        secret = [(randomizer(epsilon, i.outcomes), truth) for i, truth in pairs if i.randomized]
        reports = iter(report_each(secret))
        return Report(level, tuple(next(reports) if i.randomized else plain for i, plain in pairs))


def applicable_answers(survey: Survey, given: Mapping[str, Any]) -> dict[str, Any]:
    """Apply the skip logic: map each question that applies to its answer, given or worked out."""
    answers: dict[str, Any] = {}
    for question in survey.questions:
        if all_hold(question.clauses, answers):
            own = question.worked_out(answers) if question.combined else given.get(question.id)
            answers[question.id] = own
    return answers


def report_of_not_asked(survey: Survey, question: Question, level: int) -> Any:
    """Draw a randomized question's report, as JSON shows it, for somebody who is not asked it."""
    epsilon = survey.levels[level].epsilon
    truths = [(randomizer(epsilon, own.outcomes), own.silence(NOT_ASKED)) for own in question.items]
    return question.value(report_each(truths))


def ending_of(survey: Survey, given: Mapping[str, Any]) -> int:
    """Return which of the survey's `endings` is for these answers. Only plain ones can matter."""
    if survey.completion and survey.completion.by_answer:
        return survey.completion.ending_for(applicable_answers(survey, given))
    return 0


def _why_not_sent(question: Question, on_device: bool) -> str | None:
    if on_device and not question.stored:
        return "its answer is not stored, and must not leave the device"
    if question.combined and not on_device:
        return "it is not asked, but worked out from other answers"
    return None


def _combined_outcomes(question: Question, sent: object, answers: Mapping[str, Any]) -> list[int]:
    """Return the outcomes of the answer worked out here. A device may send a plain one as well."""
    answer = answers.get(question.id, NOT_ASKED)
    if sent is not None and (sent != answer or isinstance(sent, bool)):
        raise Unacceptable("does not follow from the plain answers that it is worked out from")
    return _true_outcomes(question, answer, question.id in answers) if question.stored else []


def _true_outcomes(question: Question, answer: object, asked: bool) -> list[int]:
    if not asked:
        if answer not in (None, NOT_ASKED):
            raise Unacceptable("must be left out: its show_if does not hold")
        return [item.silence(NOT_ASKED) for item in question.items]
    if answer is None and question.optional:
        return [item.silence(None) for item in question.items]
    return question.outcomes_of_answer(answer)
