"""Refusals as the pages put them: with the form's label for a field, and never its API name."""

from dpsurvey.errors import InvalidInput, Problem, Refusal
from dpsurvey.web import type_templates

# A field that is not here is shown with spaces for its underscores.
_LABELS = {
    "Idempotency-Key": "confirmation",
    "again": "new password again",
    "alpha": "significance level",
    "baseline": "compared with",
    "body": "what was sent",
    "by": "split by",
    "closes_at": "closing date",
    "confirm": "confirmation",
    "count": "how many",
    "cross": "questions to use together",
    "current": "current password",
    "definition": "definition file",
    "description": "introduction",
    "detect": "share to detect",
    "first": "first question",
    "grouping": "grouping of levels",
    "max_groups": "most groups",
    "max_hits": "most subgroups to name",
    "mechanism": "what to publish",
    "min_group": "smallest group",
    "only": "who is counted",
    "people": "how many will answer",
    "protect_from": "whom to protect from",
    "randomize_on": "where answers are randomized",
    "rarest": "rarest thing",
    "reference": "baseline",
    "rounds": "times each is published",
    "second": "second question",
    "share": "part of the budget",
    "show_if": "skip logic",
    "slug": "address",
    "then_by": "and then by",
    "totals": "population counts",
    "trim": "largest weight",
    "url": "link",
    "value": "answer to look for",
    "where": "filter",
    "zone": "time zone",
}


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def labelled(problem: Problem) -> str:
    """Word a problem with its place, as in "Question 2, lowest: must be a number"."""
    labels = _LABELS | {name: own[0].lower() for name, own in type_templates.settings().items()}
    parts: list[str] = []
    for part in problem.path:
        if isinstance(part, int):
            parts[-1] = f"{parts[-1].removesuffix('s')} {part + 1}"
        else:
            parts.append(labels.get(part, part[:64].replace("_", " ")))
    parts[:1] = map(_capitalised, parts[:1])
    if problem.code == "extra_forbidden":  # A misspelt name is shown just as it was written.
        parts[-1] = str(problem.path[-1])[:64]
    return f"{', '.join(parts)}: {problem.message}" if parts else _capitalised(problem.message)


def sentences(refusal: Refusal) -> list[str]:
    """Word each problem. Only wrong input needs its place; other messages stand by themselves."""
    if isinstance(refusal, InvalidInput):
        return list(dict.fromkeys(map(labelled, refusal.problems)))
    return [_capitalised(p.message).removesuffix(".") + "." for p in refusal.problems]
