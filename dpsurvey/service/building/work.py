"""The builder's working copy of a survey. It holds text as it was typed, and may not be valid.

Parts refer to each other by `key`, which never changes while a page is open. So a condition
survives a change to the id of its question or to the words of its options.
"""

# Pydantic copies a default for each instance, so a list or a dict is safe as one.
# ruff: noqa: RUF012

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import StringConstraints

from dpsurvey.model.base import Frozen, at_most
from dpsurvey.model.languages import Language
from dpsurvey.model.plan import DesignName

# A list may be longer than a survey allows, so that the builder can say what is too much.
_ROOMY = at_most(1000)
Key = Annotated[str, StringConstraints(min_length=1, max_length=500)]
# The translations of a part, by language and then by the name of the field.
Words = dict[str, dict[str, str]]


class WorkOption(Frozen):
    key: Key
    label: str = ""
    code: str = ""  # It is empty where the option's id is its label, and so follows the label.
    words: Words = {}

    @property
    def id(self) -> str:
        return self.code.strip() or self.label.strip()


class Answers(Frozen):
    """Some answers to one question. A type that has no options of its own gives their ids."""

    question: str = ""
    answers: Annotated[list[str], _ROOMY] = []


class WorkMerge(Answers):
    label: str | None = None
    headline: bool | None = None


class WorkCompletion(Answers):
    """The completion code and link for those who gave some answers."""

    code: str = ""
    url: str = ""


class Entry(Frozen):
    """One line of the outline, or one row of a grid. A section holds what follows it."""

    key: Key
    kind: Literal["question", "grid", "section", "note"] = "question"
    id: str = ""
    text: str = ""  # For a section this is the title, and `help` is the description.
    help: str = ""
    words: Words = {}
    match: Literal["", "any", "all"] = ""
    conditions: Annotated[list[Answers], _ROOMY] = []

    # A row of a grid takes these three from its grid.
    type: str = ""
    options: Annotated[list[WorkOption], _ROOMY] = []
    settings: dict[str, str] = {}

    randomized: bool = True
    stored: bool = True
    optional: bool = False
    of: Annotated[list[Answers], _ROOMY] = []
    rows: Annotated[list["Entry"], _ROOMY] = []

    # A definition can say one thing in several ways. These remember the way that it was said.
    names_section: bool = False
    anchor: tuple[Literal["before", "after"], str] | None = None
    # By language: the grid's text, the row's words, and the whole text that they were cut from.
    given: dict[str, tuple[str, str, str]] = {}

    @property
    def questions(self) -> list["Entry"]:
        """List the questions that this entry stands for. A row with no words is not one yet."""
        if self.kind == "grid":
            return [row for row in self.rows if row.text.strip()]
        return [self] if self.kind == "question" else []


class WorkLevel(Frozen):
    id: str
    label: str = ""
    epsilon: str = ""
    budget: str = ""  # It is empty where it equals epsilon.
    words: Words = {}


class Work(Frozen):
    title: str = ""
    slug: str = ""
    description: str = ""
    minutes: str = ""
    language: Language = "en"
    languages: Annotated[list[Language], at_most(50)] = []
    words: Words = {}
    entries: Annotated[list[Entry], _ROOMY] = []
    levels: Annotated[list[WorkLevel], _ROOMY] = []
    randomize_on: Literal["server", "device"] = "server"
    access: Literal["link", "invitation"] = "link"
    sealed: bool = False
    smallest_group: str = ""
    delta: str = ""
    closing_words: str = ""
    support_contacts: str = ""
    completion_code: str = ""
    completion_url: str = ""
    other_completions: Annotated[list[WorkCompletion], _ROOMY] = []

    # The builder does not show these. They are here to follow their questions, and to come back
    # with them when a deletion is undone.
    design: DesignName | None = None
    publish: Annotated[list[str], _ROOMY] | None = None
    merges: Annotated[list[WorkMerge], _ROOMY] = []

    def parts(self) -> Iterator[Entry]:
        """Go through the entries and the rows of their grids."""
        for entry in self.entries:
            yield entry
            yield from entry.rows


class Fault(Frozen):
    """A problem in plain words, with the entry and the field beside which it is shown."""

    entry: str
    field: str
    message: str
