"""What the builder needs to know of each question type, all of which comes from its class."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, get_args

from dpsurvey.errors import InvalidInput
from dpsurvey.model import typed_numbers
from dpsurvey.model.conditions import Condition
from dpsurvey.model.question_types import QUESTION_TYPES, SETTINGS
from dpsurvey.model.questions import YES_NO, Option, Question


def has_options(name: str) -> bool:
    return "options" in SETTINGS.get(name, ())


def is_combined(name: str) -> bool:
    return QUESTION_TYPES.get(name, Question).combined


def is_assigned(name: str) -> bool:
    return QUESTION_TYPES.get(name, Question).assigned


def picks_answers(name: str) -> bool:
    """Return whether a type combines some answers of its sources, and not whole questions."""
    return is_combined(name) and Condition in get_args(
        QUESTION_TYPES[name].model_fields["of"].annotation
    )


def typed_settings(name: str) -> list[str]:
    """List the type's settings that are typed into one box each."""
    return [setting for setting in SETTINGS.get(name, ()) if setting not in ("options", "of")]


def _reader(annotation: Any) -> Callable[[str], object] | None:
    readers: dict[Any, Callable[[str], object]]
    readers = {float: typed_numbers.number, int: typed_numbers.whole_number}
    inner = (_reader(part) for part in get_args(annotation))
    return readers.get(annotation) if isinstance(annotation, type) else next(inner, None)


def read_settings(name: str, typed: Mapping[str, str]) -> dict[str, Any]:
    """Read each setting as its annotation says. One that is empty and optional is left out."""
    values = {}
    for setting in typed_settings(name):
        field, text = QUESTION_TYPES[name].model_fields[setting], typed.get(setting, "").strip()
        if text or field.is_required():
            values[setting] = (_reader(field.annotation) or str)(text)
    return values


def fixed_choices(name: str, typed: Mapping[str, str]) -> tuple[Option, ...]:
    """List the answers that others can depend on, for a type that is given no options."""
    if is_combined(name):
        return YES_NO if picks_answers(name) or read_settings(name, typed) else ()
    if name in QUESTION_TYPES and not has_options(name):
        with suppress(InvalidInput):
            given = read_settings(name, typed) | {"id": "q", "type": name, "text": "?"}
            question = QUESTION_TYPES[name].parse(given)
            return question.choices if question.categorical else ()
    return ()


def traits() -> dict[str, dict[str, Any]]:
    """Describe each type to the builder's script, in the order in which they are offered."""
    return {
        name: {
            "combined": kind.combined,
            "assigned": kind.assigned,
            "ordered": kind.ordered,
            "hasOptions": has_options(name),
            "picksAnswers": picks_answers(name),
            "fitsGrid": not (kind.combined or kind.assigned or kind.multiple)
            and kind.bounds is Question.bounds,
            "choices": [own.model_dump() for own in fixed_choices(name, {})],
        }
        for name, kind in QUESTION_TYPES.items()
    }
