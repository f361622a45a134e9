"""The composition calculator. It reads no survey and spends nothing."""

from collections.abc import Mapping

from flask import render_template, request
from flask.typing import ResponseReturnValue

from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.privacy.composition import Exponential, Gaussian, Laplace, PlannedStep, compose
from dpsurvey.web.admin import fields

_KINDS: dict[str, type[PlannedStep]] = {
    "laplace": Laplace,
    "exponential": Exponential,
    "gaussian": Gaussian,
}
_EXAMPLE = {"laplace": "50", "laplace_each": "0.05", "delta": "0.000001"}


def _number(typed: Mapping[str, str], name: str) -> float:
    """Read a number. Other text becomes NaN, which the calculator refuses, naming the field."""
    value = fields.number(typed.get(name, ""))
    return float("nan") if isinstance(value, str) else value


def _plan(typed: Mapping[str, str]) -> list[PlannedStep]:
    plan = []
    for name, kind in _KINDS.items():
        if count := fields.whole_number(typed.get(name, "").strip() or "0"):
            try:
                plan.append(
                    kind(count if isinstance(count, int) else 0, _number(typed, f"{name}_each"))
                )
            except InvalidInput as refusal:
                found = (Problem((name, *p.path), p.message) for p in refusal.problems)
                raise InvalidInput(*found) from None
    return plan


def composition() -> ResponseReturnValue:
    typed = request.args.to_dict() or _EXAMPLE
    try:
        result = compose(_plan(typed), _number(typed, "delta"))
    except InvalidInput as refusal:
        return render_template("admin/composition.html", typed=typed, refusal=refusal), 422
    return render_template("admin/composition.html", typed=typed, result=result)
