"""The base class and the field types that check every value that comes from outside."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import ErrorDetails, PydanticCustomError, from_json

from dpsurvey.errors import InvalidInput, Problem

MAX_PROBLEMS = 20
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def fault(message: str, *where: str | int) -> PydanticCustomError:
    """Make an error for a validator to raise. `where` is the path from its model to the field."""
    return PydanticCustomError("invalid", "{message}", {"message": message, "where": where})


def _paragraphs(text: str) -> str:
    text = text.replace("\r\n", "\n")
    if _CONTROL.search(text):
        raise fault("must not contain control characters")
    return text


def _one_line(text: str) -> str:
    if len(text.splitlines()) > 1:
        raise fault("must be one line")
    return text


def text(longest: int, shortest: int = 1) -> StringConstraints:
    return StringConstraints(
        strict=True, strip_whitespace=True, min_length=shortest, max_length=longest
    )


def at_most(limit: int) -> BeforeValidator:
    """Refuse a list that is too long at once. `max_length` would first check all its members."""

    def validate(members: Any) -> Any:
        if isinstance(members, list) and len(members) > limit:
            raise fault(f"the limit is {limit}")
        return members

    return BeforeValidator(validate)


def explained(message: str) -> WrapValidator:
    """Replace a pattern's error, which quotes the pattern, by `message`."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise fault(message) from None

    return WrapValidator(validate)


Printable = AfterValidator(_paragraphs)
OneLine = AfterValidator(_one_line)
Line = Annotated[str, text(300), Printable, OneLine]
Prompt = Annotated[str, text(2000), Printable]
Paragraphs = Annotated[str, text(10_000, 0), Printable]
Identifier = Annotated[
    str,
    StringConstraints(strict=True, pattern=r"^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$"),
    explained("must be 1 to 64 letters, digits, hyphens or underscores"),
]


def first_repeat(names: Iterable[str]) -> int | None:
    seen: set[str] = set()
    for position, name in enumerate(names):
        if name in seen:
            return position
        seen.add(name)
    return None


def _problem(error: ErrorDetails) -> Problem:
    context, location = error.get("ctx", {}), list(error["loc"])
    if location[:1] == ["questions"]:
        del location[2:3]  # Pydantic puts the question's type here.
    if location[-1:] == ["[key]"]:
        del location[-1]
    if error["type"].startswith("union_tag"):
        location.append("type")
    message = {
        "missing": "is required",
        "extra_forbidden": "is not a known field",
        "string_too_short": "must not be empty",
        "int_type": "must be a whole number",
        "tuple_type": "must be a list",
        "dict_type": "must be an object",
        "model_type": "must be an object",
        "model_attributes_type": "must be an object",
        "too_short": f"needs at least {context.get('min_length')}",
        "too_long": f"the limit is {context.get('max_length')}",
        "union_tag_not_found": "is required",
        "union_tag_invalid": f"must be one of {context.get('expected_tags')}; free text is not "
        "offered, because it cannot be randomized and it gives its writer away",
    }.get(error["type"], re.sub(r"^(Input|String) should", "must", error["msg"]))
    return Problem((*location, *context.get("where", ())) or "body", message, error["type"])


class Frozen(BaseModel):
    """An unchangeable value. Unknown fields are refused, so a misspelt setting cannot pass."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )

    @classmethod
    def parse(cls, data: object) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            details = error.errors(include_input=False, include_url=False)
        details = [detail for detail in details if detail["type"] != "default_factory_not_called"]
        # Pydantic also calls a list too short when its members are wrong. Leave that out.
        parents = {detail["loc"][:n] for detail in details for n in range(len(detail["loc"]))}
        news = [detail for detail in details if detail["loc"] not in parents] or details
        raise InvalidInput(*map(_problem, news[:MAX_PROBLEMS]))


def parse_json(raw: bytes | str, field: str = "body") -> Any:
    """Parse JSON strictly, refusing NaN, broken Unicode and very deep nesting."""
    try:
        return from_json(raw, allow_inf_nan=False)
    except ValueError as error:
        raise InvalidInput.at(field, f"is not valid JSON ({error})", "malformed") from None
