"""Saying in plain words what keeps a working copy from being a survey, and where."""

import re
from collections.abc import Iterator, Sequence

from dpsurvey.errors import FieldPath, Problem
from dpsurvey.model.questions import MAX_QUESTIONS
from dpsurvey.service.building import kinds
from dpsurvey.service.building.work import Entry, Fault
from dpsurvey.service.building.writing import Written

_ENTRY_OF_SETTING = {
    **dict.fromkeys(("title", "slug", "description", "minutes"), "welcome"),
    **dict.fromkeys(("levels", "smallest_group", "delta"), "privacy"),
    **dict.fromkeys(("closing_words", "support_contacts", "completion"), "ending"),
}
_FIELD_OF_PART = {"title": "text", "description": "help", "show_if": "conditions"}
_FIELD_OF_PART |= {"stored": "protection", "grid": "options"}
_EMPTY = {
    "question": "Write the question.",
    "grid": "Write the words that all the rows share.",
    "section": "Give the section a title.",
    "note": "Write the note.",
}
_IN_SECTION = "in the section's skip logic: "
_LATE = "must depend on a question that comes before it"
_REWORDED = {
    _LATE: "A condition must be about an earlier question. Move one of them, or remove it.",
    "names an answer that the earlier question does not have": (
        "An answer that was ticked is no longer there. Tick the answers again."
    ),
    "repeats an earlier id": "Another one has this id.",
    "must be a valid number": "This must be a number.",
}


def _sentence(message: str) -> str:
    message = re.sub(r"greater than or equal to", "at least", message)
    message = re.sub(r"less than or equal to", "at most", message)
    if message in _REWORDED:
        return _REWORDED[message]
    if re.match(r"(must|needs|names|repeats|is|has|cannot)\b", message):
        message = f"this {message}"
    return f"{message[:1].upper()}{message[1:].removesuffix('.')}."


def _in_language(path: FieldPath) -> tuple[str, FieldPath]:
    """Split off the language of a problem with a translation."""
    return (f"{path[1]}.", path[2:]) if path[0] == "translations" and path[2:] else ("", path)


def _of_setting(problem: Problem) -> Fault:
    language, path = _in_language(problem.path or ("questions",))
    name, message = str(path[0]), _sentence(problem.message)
    if name in ("translations", "language"):
        return Fault(entry="languages", field="languages", message=message)
    if name == "questions" and problem.code == "too_short":
        message = "Add a question."
    elif name == "questions" and "respondents answer" in problem.message:
        message = "Add a question that respondents answer."
    elif name == "questions" and problem.message == f"the limit is {MAX_QUESTIONS}":
        message = f"The limit is {MAX_QUESTIONS} questions, and each row of a grid is one."
    field = "_".join(map(str, path)) if name == "completion" else ".".join(map(str, path))
    return Fault(entry=_ENTRY_OF_SETTING.get(name, ""), field=language + field, message=message)


def _about_condition(path: FieldPath, problem: Problem) -> str | None:
    if path[-1] == "answers" and problem.code == "too_short":
        return "Tick at least one answer."
    if "answers" in path:
        return _REWORDED["names an answer that the earlier question does not have"]
    if path[-1] == "question":
        return "Choose the question that this depends on."
    return None


def _of_other_completion(written: Written, problem: Problem) -> Fault:
    position, path = int(problem.path[2]), problem.path[3:] or ("question",)
    is_chosen = path == ("question",) and written.work.other_completions[position].question
    message = (not is_chosen and _about_condition(path, problem)) or _sentence(problem.message)
    field = f"other.{position}" + (f".{path[0]}" if path[0] in ("code", "url") else "")
    return Fault(entry="ending", field=field, message=message)


def _about_links(written: Written, entry: Entry, path: FieldPath, problem: Problem) -> str:
    """Word a problem with skip logic, or with what is combined."""
    if message := _about_condition(path, problem):
        return message
    if path == ("of",) and problem.code == "too_short":
        return "Tick what is to be combined."
    if path[0] == "of" and len(path) > 1:
        keys = [own.key for own, _ in written.questions]
        if (key := entry.of[int(path[1])].question) in keys:
            return f"Question {keys.index(key) + 1}: {_sentence(problem.message)}"
    return _sentence(problem.message)


def _of_entry(written: Written, entry: Entry, path: FieldPath, problem: Problem) -> Fault:
    language, path = _in_language(path or ("text",))
    field, message = _FIELD_OF_PART.get(str(path[0]), str(path[0])), _sentence(problem.message)
    noun = "Arm" if kinds.is_assigned(entry.type) else "Option"
    if field in ("conditions", "of"):
        message = _about_links(written, entry, path, problem)
    elif field == "text" and problem.code == "string_too_short":
        is_named = kinds.is_combined(entry.type) or kinds.is_assigned(entry.type)
        message = "Give it a name." if is_named else _EMPTY[entry.kind]
    elif path == ("options",) and problem.code == "too_short":
        message = f"Give at least two {noun.lower()}s."
    elif field == "options":
        labelled = [n for n, own in enumerate(entry.options, 1) if own.label.strip()]
        if path[1:] and isinstance(path[1], int):
            message = f"{noun} {labelled[path[1]]}: {message}"
        language = ""
    return Fault(entry=entry.key, field=language + field, message=message)


def _section_of(written: Written, entry: Entry) -> Entry:
    earlier = written.work.entries[: written.work.entries.index(entry)]
    return next((own for own in reversed(earlier) if own.kind == "section"), entry)


def _of_question(written: Written, problem: Problem) -> Fault:
    position, path = int(problem.path[1]), problem.path[2:]
    own, typed = written.questions[position]
    if problem.message.startswith(_IN_SECTION):
        message = _sentence(problem.message.removeprefix(_IN_SECTION))
        if "plain" in message:
            message += f" Question {position + 1} is plain."
        return Fault(entry=_section_of(written, typed).key, field="conditions", message=message)
    name = (_in_language(path)[1] if path else ("text",))[0]
    if path == ("grid",) and "letters" in problem.message:
        path = ("id",)
    is_own = name in ("id", "text", "help", "show_if", "stored")
    return _of_entry(written, own if is_own else typed, path, problem)


def _placed(written: Written, problem: Problem) -> Iterator[Fault]:
    name, *rest = problem.path or ("",)
    if name == "questions" and rest:
        if rest[1:] != ["section"] or problem.message.startswith(_IN_SECTION):
            yield _of_question(written, problem)
    elif name in written.entries and rest:
        # `of_layout` has better words for a part that has no questions, or none beside it.
        if rest[1:] not in ([], ["before"], ["after"]):
            entry = written.entries[str(name)][int(rest[0])]
            yield _of_entry(written, entry, tuple(rest[1:]), problem)
    elif name == "completion" and rest[1:]:
        yield _of_other_completion(written, problem)
    else:
        yield _of_setting(problem)


def _of_layout(written: Written) -> Iterator[Fault]:
    filled = {_section_of(written, entry).key for entry in written.work.entries if entry.questions}
    for entry in written.work.entries:
        if entry.kind == "section" and entry.key not in filled:
            yield Fault(entry=entry.key, field="", message="Add a question to this section.")
        if entry.kind == "grid" and not entry.questions:
            yield Fault(entry=entry.key, field="rows", message="Write at least one row.")
        if entry.kind == "note" and entry.key not in written.anchors:
            message = "A note must stand next to a question in its section."
            yield Fault(entry=entry.key, field="", message=message)


def faults_of(written: Written, problems: Sequence[Problem]) -> list[Fault]:
    """Place the model's problems with a definition in the working copy that it came from."""
    found = [fault for problem in problems for fault in _placed(written, problem)]
    found = [*found, *_of_layout(written)] or [
        Fault(entry="", field="", message=_sentence(problem.message)) for problem in problems
    ]
    return list(dict.fromkeys(found))
