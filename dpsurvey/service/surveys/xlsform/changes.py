"""The account of what an import left out or changed, in the organiser's words."""

from dataclasses import dataclass
from enum import Enum

from dpsurvey.model.conditions import MAX_OPTIONS
from dpsurvey.model.languages import MAX_TRANSLATIONS
from dpsurvey.model.layout import MAX_GRID_OPTIONS
from dpsurvey.model.question_types import MAX_RANDOMIZED_OPTIONS

CHECK, LEFT_OUT, CHANGED = "To check before you open the survey", "Left out", "Changed"


class Kind(Enum):
    """Each kind of change has a heading and a sentence. They are reported in this order."""

    UNMET = (
        CHECK,
        "Left out, so that nobody is shown what the form would have hidden from them. A condition "
        "here can only ask for certain options of earlier questions that were imported. To keep "
        "these, change the condition in the file and import it again",
    )
    NARROWED = (
        CHECK,
        "Shown to fewer people than in the form, because the condition, or that of a question "
        "which leads to it, cannot be set exactly. Here, somebody who skipped a question or was "
        "not asked it meets no condition about it",
    )
    NEVER = CHECK, "Left out, because the condition holds for nobody"
    NO_SUCH_ANSWER = CHECK, "A condition names an answer that its question does not have"
    PLAIN = (
        CHECK,
        f"Stored as given, because over {MAX_RANDOMIZED_OPTIONS} options cannot be randomized",
    )
    PLAIN_FOLLOW_UP = (
        CHECK,
        f"Left out, because over {MAX_RANDOMIZED_OPTIONS} options cannot be randomized, and a "
        "plain follow-up would give away the answer that leads to it. Shorten the list, or remove "
        "the condition",
    )
    BOUNDS = CHECK, "A number needs a lowest and a highest value, so these were chosen for you"
    TICK_BOX = CHECK, "A single box to tick became a yes/no question, and No does not end the form"
    REQUIRED_NOTE = CHECK, "A required note no longer stops people from going on"
    REFERENCE = CHECK, "Text cannot repeat an earlier answer, so […] stands in its place"
    DATE_CELL = CHECK, "The spreadsheet holds a date where a name or a label should be"
    ENGLISH = CHECK, "The form names no first language that is known, so it is taken to be English"

    TEXT = LEFT_OUT, "Free text, which cannot be randomized and can give its writer away"
    OTHER = LEFT_OUT, "The box for writing in an “Other” answer. The option itself is kept"
    DATE = LEFT_OUT, "Dates and times"
    PLACE = LEFT_OUT, "Locations"
    UPLOAD = LEFT_OUT, "Photos, recordings, files and barcodes"
    MATRIX = LEFT_OUT, "Tables with several questions in each row"
    RANK = LEFT_OUT, "Rankings"
    REPEAT = (
        LEFT_OUT,
        "Repeated groups. To ask one just once, make it an ordinary group in the file",
    )
    CALCULATION = LEFT_OUT, "Calculations, and hidden or read-only values"
    METADATA = LEFT_OUT, "Records of the device, the user or the time, which can identify people"
    EXTERNAL = LEFT_OUT, "Questions whose options come from another file, sheet or answer"
    LONG_LIST = LEFT_OUT, f"Questions with over {MAX_OPTIONS} options"
    UNKNOWN_TYPE = LEFT_OUT, "Questions of a type that is not known"
    DISABLED = LEFT_OUT, "Rows that are marked as disabled"
    EMPTY = LEFT_OUT, "Notes with no text of their own"
    EMPTY_GROUP = LEFT_OUT, "Groups with nothing left in them"
    MEDIA = LEFT_OUT, "Pictures, sound and video beside a question or its options"
    CONSTRAINT = LEFT_OUT, "Checks on answers, other than a number's lowest and highest value"
    DEFAULT = LEFT_OUT, "Answers that were filled in beforehand"
    MESSAGE = LEFT_OUT, "The form's own error messages, and guidance for interviewers"
    LANGUAGE = (
        LEFT_OUT,
        "Languages that are not known or come twice. Name each as in “label::French (fr)”",
    )
    MORE_LANGUAGES = LEFT_OUT, f"Languages past the limit of {MAX_TRANSLATIONS + 1}"
    COLUMN = LEFT_OUT, "Columns that were not read"
    STRAY_ROW = LEFT_OUT, "Rows with no type, or with no list's name"

    FILTER = CHANGED, "Options are no longer filtered by earlier answers, so everybody sees all"
    SHUFFLE = CHANGED, "Options are no longer shuffled"
    REQUIRED = CHANGED, "Optional, because “required” was not a plain yes or no"
    READ_ONLY = CHANGED, "Open to answers, because “read_only” was not a plain yes or no"
    YES_NO = CHANGED, "Now yes/no questions, with Yes first and the answers stored as yes and no"
    SCALE = CHANGED, "Taken as scales, because their options seem to be in order"
    OFF_SCALE = CHANGED, "Not scales, because an option such as “Don't know” is outside the order"
    STEPS = CHANGED, "Numbers are typed, and may have up to two decimals"
    NO_GRID = (
        CHANGED,
        f"Asked one by one, because a grid takes one answer in a row, of up to {MAX_GRID_OPTIONS}",
    )
    HEADING = CHANGED, "A table's heading is shown with its rows, whatever its own condition"
    OWN_PAGE = CHANGED, "Put on a new page, which carries part of the condition"
    MOVED = CHANGED, "Notes that were moved off a page that some of their readers would not see"
    FORMATTING = CHANGED, "HTML and other formatting were removed from the text"
    SHORTENED = CHANGED, "Text was cut to the length that is allowed"
    NO_LABEL = CHANGED, "A name stands in for a missing label"
    SAME_LABEL = CHANGED, "Options with the same label were numbered"
    RENAMED = CHANGED, "Names that could not be kept"
    APPEARANCE = CHANGED, "Shown in the usual way, and not with the form's own appearance"


@dataclass(frozen=True)
class Change:
    """One kind of change. Each of `cases` is a detail, possibly empty, and the names it fits."""

    heading: str
    sentence: str
    cases: tuple[tuple[str, tuple[str, ...]], ...]

    @property
    def lines(self) -> list[str]:
        return [": ".join(filter(None, [", ".join(names), said])) for said, names in self.cases]

    @property
    def needs_checking(self) -> bool:
        return self.heading == CHECK

    @property
    def is_detailed(self) -> bool:
        return any(detail for detail, _ in self.cases)


class Changes:
    def __init__(self) -> None:
        self._found: dict[Kind, dict[str, dict[str, None]]] = {}

    def add(self, kind: Kind, name: str, detail: str = "") -> None:
        name, detail = (_printable(own) for own in (name, detail))
        self._found.setdefault(kind, {}).setdefault(detail, {})[name] = None

    def grouped(self) -> tuple[Change, ...]:
        return tuple(
            Change(*kind.value, tuple((said, tuple(names)) for said, names in cases.items()))
            for kind in Kind
            if (cases := self._found.get(kind))
        )


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
