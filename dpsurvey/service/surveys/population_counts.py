"""Reading the population's counts for one question, as they are typed or pasted."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import dropwhile

from dpsurvey.datafiles.numbers import readings
from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.questions import Question

MAX_LINES = 1000
MAX_LINE_LENGTH = 1000
_BETWEEN = " :;,=|\"'"
_TOTAL = re.compile(r"([\d\W]*)(?:(?:grand )?total|sum|all)\b\D*(.*)")
_ROUNDING = 0.02  # how far rounded counts or percentages may be from their total
# A tab must not become a space, or two columns could be read as one number with spaced thousands.
_PUNCTUATION = str.maketrans("\t\u2013\u2014\u2018\u2019\u201c\u201d", "|--''\"\"")


def written(question: Question, counts: Mapping[str, float | None]) -> str:
    """Write a line for each answer, in the form that `read` takes."""
    numbers = (counts.get(choice.id) for choice in question.choices)
    return "\n".join(
        f"{choice.label}: {'' if n is None else _as_text(n)}"
        for choice, n in zip(question.choices, numbers, strict=True)
    )


def _as_text(count: float) -> str:
    # Three decimals would be read as thousands.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{count:.15g}")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).casefold().split())


def _count(text: str) -> float | None:
    """Read a count or a percentage. As people are whole, 1,200 and 1.200 are twelve hundred."""
    possible = [own for own in readings(text.removesuffix("%").strip()) if not math.isnan(own)]
    return (min if text.endswith("%") else max)(possible, default=None)


def _labelled(line: str, names: Mapping[str, str]) -> tuple[str, str] | None:
    """Split a line into an option's id and the rest, going by the longest name that begins it."""
    starts = ((name, own) for own in (line, line.lstrip("\"'")) for name in names)
    found = [
        (len(name), names[name], own[len(name) :].strip(_BETWEEN))
        for name, own in starts
        if own.startswith(name) and own[len(name) :][:1] in _BETWEEN
    ]
    return max(found)[1:] if found else None


def _count_first(line: str, names: Mapping[str, str]) -> tuple[str, str] | None:
    """Split a line that is a count and then an answer, unless that answer is a number too."""
    line = line.rstrip(_BETWEEN)
    for name, option in names.items():
        before = line.removesuffix(name)
        count = before.strip(_BETWEEN)
        is_apart = before != line and before[-1:] in _BETWEEN
        if is_apart and _count(count) is not None and _count(name) is None:
            return option, count
    return None


def _refusal(question: Question, message: str) -> InvalidInput:
    return InvalidInput(Problem(("totals", question.id), message))


def _are_bare(lines: Sequence[str]) -> bool:
    return bool(lines) and all(_count(line) is not None for line in lines)


def _in_order(question: Question, lines: Sequence[str]) -> dict[str, float | None]:
    numbers, size = [_count(line) or 0 for line in lines], len(question.choices)
    has_total = len(lines) == size + 1 and math.isclose(sum(numbers[:-1]), numbers[-1])
    if len(lines) != size and not has_total:
        message = f"there are {len(lines)} numbers for {size} answers"
        raise _refusal(question, f"{message}. Put each count after its answer")
    return {choice.id: count for choice, count in zip(question.choices, numbers, strict=False)}


def _check_sum(
    question: Question, lines: Sequence[str], counts: Mapping[str, float | None]
) -> None:
    """Refuse counts that disagree with their own line for the total, or percentages with 100."""
    names = [_folded(choice.label) for choice in question.choices]
    totals = (_TOTAL.match(own) for own in lines if not any(name in own for name in names))
    stated = (_count((own[2] or own[1]).strip(_BETWEEN)) for own in totals if own)
    are_percentages = sum(own.rstrip(_BETWEEN).endswith("%") for own in lines) > 1
    total = next(filter(None, stated), 100 if are_percentages else None)
    found = math.fsum(filter(None, counts.values()))
    least = 0 if None in counts.values() else 1 - _ROUNDING
    if total and not least <= found / total <= 1 + _ROUNDING:
        raise _refusal(question, f"these add up to {found:,.10g}, and not to {total:,.10g}")


def _by_answer(
    question: Question, typed: Sequence[str], names: Mapping[str, str]
) -> dict[str, float | None]:
    lines = list(map(_folded, typed))
    counts: dict[str, float | None] = {}
    found = [_labelled(line, names) or _count_first(line, names) or (None, "") for line in lines]
    # With every answer there, a heading that ends in a year cannot be a misspelt answer.
    has_all = {option for option, rest in found if rest} >= {*names.values()}
    for shown, line, (option, rest) in zip(typed, lines, found, strict=True):
        is_heading = not counts and (has_all or not any(map(str.isdigit, line)))
        if option is None and (is_heading or _TOTAL.match(line)):
            continue
        if option is None:
            raise _refusal(question, f"“{shown[:60]}” does not begin with one of its answers")
        if rest and ((count := _count(rest)) is None or count < 0):
            raise _refusal(question, f"“{shown[:60]}” must end in one number, which is 0 or more")
        if rest and option in counts:
            raise _refusal(question, f"“{shown[:60]}” is a second count for the same answer")
        counts |= {option: count} if rest else {}
    if lines and not counts and not any(option for option, _ in found):
        raise _refusal(question, f"“{typed[0][:60]}” is not an answer with its count")
    return {choice.id: counts.get(choice.id) for choice in question.choices} if counts else {}


def read(question: Question, text: str) -> dict[str, float | None]:
    """Return each option's count, or nothing if the text has no count at all.

    A line is an answer and its count. Headings above the first count and a line for the total are
    passed over. A column of bare numbers is taken to be in the order of the answers.
    """
    typed = [line.strip() for line in text.splitlines() if line.strip(_BETWEEN + "\t")]
    if len(typed) > MAX_LINES or any(len(line) > MAX_LINE_LENGTH for line in typed):
        limit = f"{MAX_LINES:,} lines of {MAX_LINE_LENGTH:,} characters"
        raise _refusal(question, f"the limit is {limit}")
    names = {_folded(choice.id): choice.id for choice in question.choices}
    names |= {_folded(choice.label): choice.id for choice in question.choices}
    empty = {_folded(line) for line in written(question, {}).splitlines()}
    typed = [line for line in typed if _folded(line) not in empty]
    lines = list(map(_folded, typed))
    bare = list(dropwhile(lambda own: not re.search(r"\d", own) and own not in names, lines))
    if not _are_bare(bare):
        counts = _by_answer(question, typed, names)
    elif all(_labelled(line, names) for line in bare):
        raise _refusal(question, "these could be answers or counts. Put a colon between them")
    else:
        counts = _in_order(question, bare)
    if counts:
        _check_sum(question, lines, counts)
    return counts
