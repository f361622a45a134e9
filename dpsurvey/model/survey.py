"""The definition of a survey."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Field,
    StrictBool,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from dpsurvey.errors import InvalidInput
from dpsurvey.model import layout
from dpsurvey.model.base import (
    Frozen,
    Line,
    Paragraphs,
    at_most,
    explained,
    fault,
    first_repeat,
)
from dpsurvey.model.completion import Completion, OtherCompletion
from dpsurvey.model.conditions import clauses_of
from dpsurvey.model.items import Item
from dpsurvey.model.languages import Language
from dpsurvey.model.layout import Grid, Note, Page, Section
from dpsurvey.model.levels import DEFAULT_LEVELS, MAX_LEVELS, Level
from dpsurvey.model.links import link, rule_fault
from dpsurvey.model.merges import Merge, Merges
from dpsurvey.model.plan import Plan
from dpsurvey.model.question_types import AnyQuestion
from dpsurvey.model.questions import MAX_QUESTIONS, Question
from dpsurvey.model.study import Cuts, Study
from dpsurvey.model.translations import SurveyWords, Translations, translated
from dpsurvey.privacy.accounting import Budget, as_decimal

MAX_SURVEY_BYTES = 1 << 20
# This holds for the subgroups of a sealed survey that names no smallest group of its own.
MIN_SEALED_SUBGROUP = 20
_NO_RESULTS = "names a question whose answers are not stored, so it has no results"

State = Literal["draft", "open", "closed"]
Slug = Annotated[
    str,
    StringConstraints(strict=True, pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$"),
    explained("must be 1 to 64 small letters, digits, hyphens or underscores"),
]


Colour = Annotated[
    str,
    StringConstraints(strict=True, pattern=r"^#[0-9A-Fa-f]{6}$", to_lower=True),
    explained("must be a colour such as #0b6a66"),
]
_Part = TypeVar("_Part", bound=Frozen)
_Parts = Annotated[
    Annotated[tuple[_Part, ...], Field(max_length=MAX_QUESTIONS)] | None,
    at_most(MAX_QUESTIONS),
    AfterValidator(lambda parts: parts or None),
]


def _linked(questions: tuple[Question, ...], known: ValidationInfo) -> tuple[Question, ...]:
    # Sections that are wrong have an error of their own, and are missing here.
    return link(questions, known.data["sections"] or ()) if "sections" in known.data else questions


def _plausible(moment: AwareDatetime) -> AwareDatetime:
    if not 2000 <= moment.year < 3000:
        raise fault("must be in the years 2000 to 2999")
    return moment


def _not_a_timestamp(moment: Any) -> Any:
    """Refuse a number, even in a string, which Pydantic would read as the time since 1970."""
    if isinstance(moment, datetime) or (isinstance(moment, str) and ":" in moment):
        return moment
    raise fault("must be a date and time, such as 2030-06-30T17:00:00Z")


Moment = Annotated[AwareDatetime, BeforeValidator(_not_a_timestamp), AfterValidator(_plausible)]


class Survey(Frozen):
    slug: Slug
    title: Line
    description: Paragraphs = ""
    language: Language = "en"
    randomize_on: Literal["server", "device"] = "server"
    access: Literal["link", "invitation"] = "link"
    # A factory keeps the default out of the schema, where a client would copy it and so unseal.
    sealed: StrictBool = Field(
        default_factory=bool, description="By default, true for invitations and otherwise false."
    )
    smallest_group: Annotated[int, Field(strict=True, ge=5, le=100)] | None = Field(
        default=None,
        description="A sealed survey withholds anything about fewer people, the whole survey too. "
        f"Without it, only subgroups of under {MIN_SEALED_SUBGROUP} are withheld.",
    )
    delta: Annotated[float, Field(strict=True, ge=0, lt=1)] = 0
    levels: Annotated[
        tuple[Level, ...], Field(min_length=1, max_length=MAX_LEVELS), at_most(MAX_LEVELS)
    ] = DEFAULT_LEVELS
    sections: _Parts[Section] = None
    questions: Annotated[
        tuple[Annotated[AnyQuestion, Field(discriminator="type")], ...],
        Field(min_length=1, max_length=MAX_QUESTIONS),
        at_most(MAX_QUESTIONS),
        AfterValidator(_linked),
    ]
    grids: _Parts[Grid] = None
    notes: _Parts[Note] = None
    translations: Translations[SurveyWords] = Field(
        default=None, description="By language. Its keys are the further languages on offer."
    )
    colour: Colour | None = None
    minutes: Annotated[int, Field(strict=True, ge=1, le=600)] | None = Field(
        default=None, description="The time needed to answer. By default, the form estimates it."
    )
    closes_at: Moment | None = None
    closing_words: Paragraphs = ""
    support_contacts: Paragraphs = ""
    completion: Completion | None = None
    plan: Plan | None = None
    merges: Annotated[Merges | None, AfterValidator(lambda merges: merges or None)] = None

    @model_validator(mode="before")
    @classmethod
    def _seal_invitations(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("access") == "invitation":
            return {"sealed": True} | data
        return data

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if (repeat := first_repeat(level.id for level in self.levels)) is not None:
            raise fault("repeats an earlier id", "levels", repeat, "id")
        for name in (self.plan and self.plan.publish) or ():
            if name not in self.by_id:
                raise fault("names a question that this survey does not have", "plan", "publish")
            if not self.by_id[name].stored:
                raise fault(_NO_RESULTS, "plan", "publish")
        for position, merge in enumerate(merges := self.merges or ()):
            if problem := merge.problem(self.by_id, merges[:position]):
                raise fault(problem.message, "merges", position, *problem.path)
        if self.completion:
            self.completion.check(self.by_id)
        return self

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        layout.check(self.questions, self.sections or (), self.grids or (), self.notes or ())
        for position, note in enumerate(self.notes or ()):
            earlier = self.questions[
                : self.number(note.before or note.after or "") - bool(note.before)
            ]
            if message := rule_fault(clauses_of(note.show_if), {own.id: own for own in earlier}):
                raise fault(message, "notes", position, "show_if")
        return self

    @model_validator(mode="after")
    def _check_translations(self) -> Self:
        offered, levels = self.translations or {}, {level.id for level in self.levels}
        if self.language in offered:
            raise fault("is the survey's first language", "translations", self.language)
        for language, words in offered.items():
            if (words.levels or {}).keys() - levels:
                raise fault("names a level that is not there", "translations", language, "levels")
        for name in ("sections", "questions", "grids", "notes"):
            for position, part in enumerate(getattr(self, name) or ()):
                for language, own in (part.translations or {}).items():
                    place = (name, position, "translations", language)
                    if language not in offered:
                        raise fault("is not among the survey's own translations", *place)
                    if (
                        name == "questions"
                        and own.options
                        and (own.options.keys() - {one.id for one in getattr(part, "options", ())})
                    ):
                        raise fault("names an option that is not there", *place, "options")
        return self

    @cached_property
    def pages(self) -> tuple[Page, ...]:
        return layout.pages(self.questions, self.sections or (), self.grids or (), self.notes or ())

    @property
    def languages(self) -> tuple[str, ...]:
        return (self.language, *(self.translations or ()))

    @cached_property
    def _versions(self) -> dict[str, "Survey"]:
        return {}

    def in_language(self, language: str) -> "Survey":
        """Return the survey with its words in one of its languages. It is only for showing."""
        if language not in (self.translations or ()):
            return self
        if language not in self._versions:
            words = translated(self.definition(), language) | {"language": language}
            self._versions[language] = Survey.parse(words)
        return self._versions[language]

    @cached_property
    def asked_questions(self) -> tuple[Question, ...]:
        """List the questions that respondents answer: all but the combined and assigned ones."""
        return tuple(own for own in self.questions if not own.combined and not own.assigned)

    @cached_property
    def assigned_questions(self) -> tuple[Question, ...]:
        """List the questions that put each respondent in an arm at random."""
        return tuple(question for question in self.questions if question.assigned)

    @cached_property
    def stored_questions(self) -> tuple[Question, ...]:
        """List the questions that are in a report, which are the ones that have results."""
        return tuple(question for question in self.questions if question.items)

    @cached_property
    def splitting_questions(self) -> tuple[Question, ...]:
        """List the plain questions whose answers can be the subgroups of a result."""
        return tuple(question for question in self.questions if question.makes_subgroups)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        return tuple(item for question in self.stored_questions for item in question.items)

    @cached_property
    def item_numbers(self) -> dict[str, range]:
        """Map each stored question to the places of its items in `items`, and so in a report."""
        numbers, start = {}, 0
        for question in self.stored_questions:
            numbers[question.id] = range(start, start + len(question.items))
            start += len(question.items)
        return numbers

    @cached_property
    def by_id(self) -> dict[str, Question]:
        return {question.id: question for question in self.questions}

    @property
    def endings(self) -> Sequence[Completion | OtherCompletion]:
        """List the completion codes and links that there are, with the usual one first."""
        return (self.completion or Completion()).endings

    @property
    def shown_by_code(self) -> list[Question]:
        """List the plain questions whose answers a respondent's completion code can show."""
        return self.completion.shown_answers(self.questions) if self.completion else []

    @property
    def fewest_shown(self) -> int:
        """Return the size of the smallest subgroup that has results, which is 0 with no seal."""
        return (self.smallest_group or MIN_SEALED_SUBGROUP) if self.sealed else 0

    @property
    def shows_however_few(self) -> bool:
        """Return whether the survey is sealed, and yet shows its totals however few answer."""
        return self.sealed and not self.smallest_group

    def withholds_everything(self, people: int) -> bool:
        """Return whether these people, even if they are all, are fewer than the smallest group."""
        return self.sealed and 0 < people < (self.smallest_group or 0)

    def question(self, question_id: str, field: str = "question") -> Question:
        """Return the question whose results are wanted, or refuse it. `by_id` has every one."""
        if question_id not in self.by_id:
            raise InvalidInput.at(field, "is not one of this survey's questions")
        if not self.by_id[question_id].stored:
            raise InvalidInput.at(field, _NO_RESULTS)
        return self.by_id[question_id]

    def number(self, question_id: str) -> int:
        """Return the question's number, from 1, which is the same on every page."""
        return list(self.by_id).index(question_id) + 1

    def merges_of(self, question_id: str) -> list[Merge]:
        """List the question's merges that are of several options, and so need rows of their own."""
        return [own for own in self.merges or () if own.question == question_id and own.answers[1:]]

    def headline_of(self, question_id: str) -> Merge | None:
        """Return the answers that the organiser named as those that matter, if any."""
        named = (own for own in self.merges or () if own.question == question_id and own.headline)
        return next(named, None)

    @property
    def offered_levels(self) -> tuple[Level, ...]:
        """List the levels on the form. With nothing randomized, all get the smallest budget."""
        if any(item.randomized for item in self.items):
            return self.levels
        return (min(self.levels, key=lambda level: level.budget),)

    def level_number(self, level_id: object) -> int:
        for number, level in enumerate(self.levels):
            if level.id == level_id:
                return number
        raise InvalidInput.at("level", "is not one of this survey's levels", "level")

    def epsilons(self, item: Item) -> list[float | None]:
        """List the epsilon of this item at each level, or None for each if the item is plain."""
        return [level.epsilon if item.randomized else None for level in self.levels]

    @cached_property
    def budgets(self) -> tuple[Budget, ...]:
        return tuple(Budget(as_decimal(level.budget), self.delta) for level in self.levels)

    def definition(self) -> dict[str, Any]:
        """Return the survey as JSON values, which `parse` can read back."""
        return self.model_dump(mode="json", exclude_none=True)

    def changed(self, **fields: Any) -> "Survey":
        """Replace these fields. Merges and translations that no longer fit are dropped."""
        if self.translations and "levels" in fields and "translations" not in fields:
            bare = {
                tag: own.model_dump(exclude={"levels"}) for tag, own in self.translations.items()
            }
            survey = self.changed(translations=bare, **fields)
            before = {(level.id, level.label) for level in self.levels}
            same = {own.id for own in survey.levels if (own.id, own.label) in before}
            for tag, words in self.translations.items():
                labels = {name: own for name, own in (words.levels or {}).items() if name in same}
                bare[tag]["levels"] = labels or None
            return survey.changed(translations=bare)
        if self.merges and "questions" in fields and "merges" not in fields:
            return self.changed(merges=None, **fields).with_merges_of(self)
        return Survey.parse(self.definition() | fields)

    def with_merges_of(self, earlier: "Survey") -> "Survey":
        """Attach those of an earlier version's merges whose options are all still there."""
        kept = [merge for merge in earlier.merges or () if not merge.problem(self.by_id)]
        return self.changed(merges=kept) if kept else self

    def with_plan(self, plan: Plan) -> "Survey":
        """Attach a plan. If it names every question, it also covers those that are added later."""
        everything = {question.id for question in self.questions if question.rows}
        is_all = plan.publish is not None and set(plan.publish) == everything
        return self.changed(plan=plan.model_copy(update={"publish": None}) if is_all else plan)

    def with_plan_of(self, earlier: "Survey") -> "Survey":
        """Attach an earlier version's plan, without the questions that are no longer stored."""
        plan = earlier.plan
        if plan and plan.publish:
            kept = tuple(name for name in plan.publish if name in self.item_numbers)
            plan = plan.model_copy(update={"publish": kept})
        return self.changed(plan=plan)


@dataclass(frozen=True)
class StoredSurvey:
    """A survey's definition together with its state. `key` is never used twice."""

    key: int
    survey: Survey
    state: State
    simulated: bool
    wave: int = 1
    study: Study = field(default_factory=Study)
    last_deleted: int = 0  # the number of the last of its waves that was opened and then deleted
    series: bytes = field(default=b"", compare=False)  # a random mark that all its waves share
    revision: int = field(default=0, compare=False)  # changes whenever the definition does
    # Pages name it by this, since its key would show how many surveys other offices have.
    mark: str = field(default="", compare=False)

    @property
    def cuts(self) -> Cuts:
        """Return the cuts that hold for results. A draft's may name questions that it has lost."""
        return Cuts() if self.state == "draft" else self.study.cuts

    @property
    def measured_questions(self) -> list[Question]:
        """List the stored questions, less those whose results are set by the study's design."""
        fixed = {own.question for own in self.cuts.only if len(own.answers) == 1}
        fixed |= {*(self.study.weights.totals if self.study.weights else ())}
        return [q for q in self.survey.stored_questions if not q.assigned and q.id not in fixed]

    @property
    def under_seal(self) -> bool:
        return self.survey.sealed and self.state == "open"
