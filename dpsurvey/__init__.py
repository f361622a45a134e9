"""Surveys for sensitive questions. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dpsurvey import personalized
    from dpsurvey.analysis.array_weights import rake
    from dpsurvey.analysis.arrays import associate, compare, design, estimate, regress
    from dpsurvey.errors import InvalidInput

__all__ = [
    "InvalidInput",
    "associate",
    "compare",
    "design",
    "estimate",
    "personalized",
    "rake",
    "regress",
]

# Every command and worker imports this file, so a name is loaded only when it is first used.
_HOMES = {
    "InvalidInput": "dpsurvey.errors",
    "associate": "dpsurvey.analysis.arrays",
    "compare": "dpsurvey.analysis.arrays",
    "design": "dpsurvey.analysis.arrays",
    "estimate": "dpsurvey.analysis.arrays",
    "rake": "dpsurvey.analysis.array_weights",
    "regress": "dpsurvey.analysis.arrays",
}


def __getattr__(name: str) -> object:
    if name == "personalized":
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
