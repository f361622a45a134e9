"""How numbers appear on pages. Bounds are rounded up and remainders down. See charts/ too."""

from decimal import ROUND_DOWN, ROUND_UP, Context

from flask import Flask
from flask_babel import format_decimal

from dpsurvey.analysis.planning import USELESS_MARGIN
from dpsurvey.model import promise
from dpsurvey.model.survey import MIN_SEALED_SUBGROUP
from dpsurvey.service.planning.wording import points
from dpsurvey.web.respondent.sizes import PADDING_RATIO
from dpsurvey.web.type_templates import type_words
from dpsurvey.web.typography import day, is_right_to_left, local, per_cent, signed


def number(value: float) -> str:
    """Write a number as the reader's language does."""
    return signed(str(format_decimal(value, "#,##0.######")))


def _significant(value: float, digits: int, rounding: str) -> str:
    # The first rounding drops floating-point error, so that 0.1 + 0.2 stays 0.3.
    rounded = Context(digits, rounding).create_decimal(f"{value:.14g}")
    return f"{rounded.normalize():,f}"


def figure(value: float, digits: int = 3) -> str:
    """Write an epsilon, a budget or a margin to so many significant figures, rounded up."""
    return local(_significant(value, digits, ROUND_UP))


def figure_down(value: float) -> str:
    """Write what is left of a budget, rounded down so that all of it can be spent."""
    return local(_significant(value, 3, ROUND_DOWN))


def chance(delta: float) -> str:
    """Write a delta with its zeros written out, where that loses nothing."""
    written_out = _significant(delta, 3, ROUND_UP)
    return local(written_out if float(written_out) == delta else delta)


def percent(share: float) -> str:
    return per_cent(figure(float(f"{100 * share:.3g}")))


def install(app: Flask) -> None:
    app.jinja_env.filters.update(
        number=number,
        points=points,
        figure=figure,
        figure_down=figure_down,
        chance=chance,
        percent=percent,
        local=local,
        signed=signed,
        day=day,
        odds_bound=promise.odds_bound,
        epsilon_bound=promise.epsilon_bound,
        suspicion_bound=promise.suspicion_bound,
    )
    # Jinja works out a constant's filter once, in whichever language comes first. It never does so
    # for a function.
    app.jinja_env.globals.update(per_cent=per_cent, is_right_to_left=is_right_to_left)
    app.jinja_env.globals.update(MIN_SEALED_SUBGROUP=MIN_SEALED_SUBGROUP)
    app.jinja_env.globals.update(type_words=type_words, PADDING_RATIO=PADDING_RATIO)
    app.jinja_env.globals.update(
        Promise=promise.Promise, WEAK_EPSILON=promise.WEAK_EPSILON, USELESS_MARGIN=USELESS_MARGIN
    )
