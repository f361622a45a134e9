"""Recognising an organiser's own "None of these" and "Prefer not to say" among the options.

The form offers both by itself, and leaves out its own where the organiser has listed one.
"""

import re
from collections.abc import Iterable

_NONE = re.compile(
    r"none( of (these|them|the above|those))?|ningun[oa]( de (est[oa]s|l[oa]s anteriores))?"
    r"|aucune?( de (ces réponses|ces options|ceux-ci|celles-ci))?|以上[都皆均](不是|没有|无)"
    r"|لا شيء( مما (سبق|ذكر))?"
)
_DECLINING = re.compile(
    r"(i |i'd |(i )?would )?(prefer|choose|rather) not( to)? (say|answer|respond)"
    r"|decline to (say|answer|state)|prefiero no (decirlo|decir|responder|contestar)"
    r"|(je )?préfère ne pas (répondre|le dire)|不愿(透露|回答)|不想回答|أفضّ?ل عدم الإجابة"
)


def _any_matches(pattern: re.Pattern[str], labels: Iterable[str]) -> bool:
    tidied = (" ".join(label.casefold().replace("’", "'").split()) for label in labels)
    return any(pattern.fullmatch(label.rstrip(".。")) for label in tidied)


def means_none(labels: Iterable[str]) -> bool:
    """Judge an option by its label in each of the survey's languages."""
    return _any_matches(_NONE, labels)


def means_declining(labels: Iterable[str]) -> bool:
    return _any_matches(_DECLINING, labels)
