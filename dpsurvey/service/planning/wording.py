"""The phrases that the planner's sentences share. Pages, the command and the API show the same."""

import math
from collections.abc import Iterable, Sequence

from dpsurvey.model.levels import Level
from dpsurvey.model.promise import WEAK_EPSILON, epsilon_bound, odds_bound, times_in_100
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.randomized_response import keep_rate


def points(margin: float) -> str:
    if margin >= 1:
        return "over ±100 points"
    return f"±{100 * margin:.{1 if margin < 0.0995 else 0}f} points"


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def named(survey: Survey, questions: Iterable[Question]) -> str:
    """Name questions by their numbers, as in "questions 1, 3 and 5 to 9"."""
    numbers = sorted(survey.number(question.id) for question in questions)
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    parts: list[str] = []
    for start, end in zip(starts, ends, strict=True):
        parts += [f"{start} to {end}"] if end > start + 1 else map(str, range(start, end + 1))
    return f"question{'s' * (len(numbers) > 1)} {listed(parts)}"


def kept(levels: Sequence[Level]) -> str:
    """Say how often the levels keep a yes/no answer, as in "75 or 90 times in 100"."""
    rates = sorted(times_in_100(keep_rate(level.epsilon, 2)) for level in levels)
    words = [f"{rate:g}" for rate in rates]
    return f"{listed(words, 'or') if len(words) < 5 else f'{words[0]} to {words[-1]}'} times in 100"


def shift(epsilon: float) -> str:
    """Say how far the odds can shift, as in "at most 3 times (ε = 1.1)"."""
    odds = odds_bound(epsilon)
    times = f"at most {odds:,.10g} times" if odds else "over a million times"
    return f"{times} (ε = {epsilon_bound(epsilon):g})"


def about(people: int) -> str:
    """Round a number of people up to two significant figures."""
    step = 10 ** max(len(str(people)) - 2, 0)
    return f"about {math.ceil(people / step) * step:,}"


def weak_budget_warning(budget: float) -> str | None:
    if budget <= WEAK_EPSILON:
        return None
    return (
        f"A budget of {budget:g} promises next to nothing: it lets releases shift the odds about "
        "one person by over 1,000 times. Publish fewer questions, or ask more people."
    )
