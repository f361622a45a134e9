"""The warnings that the pages show beside an analysis, worked out for its files."""

from collections.abc import Iterator

from dpsurvey.analysis.breakdown import ALL_PAIRS_UP_TO, LEAST_TO_TEST
from dpsurvey.analysis.p_values import format_p
from dpsurvey.model import links
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.comparisons import Association, Breakdown, Regression
from dpsurvey.model.estimates import Estimates, QuestionEstimates
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.model.trends import Trend, Versions
from dpsurvey.model.wording import CLEAR_P
from dpsurvey.service.results.estimate import DISAGREEMENT_P, QuestionInTurn

SIMULATED = "This is a demo. Its respondents are simulated, so the numbers describe nobody."

Worded = Iterator[tuple[str, str]]  # each warning's kind and message


def _as_caveats(worded: Worded, **scope: str) -> list[Caveat]:
    return [Caveat.parse({"kind": kind, "message": message, **scope}) for kind, message in worded]


def _of_any_data(stored: StoredSurvey) -> Worded:
    yield "internal", "Internal: not covered by the publication promise, and not to be published."
    if stored.simulated:
        yield "simulated", SIMULATED
    if stored.state == "open":
        yield "open", "The survey is still open."


def of_any_analysis(stored: StoredSurvey) -> list[Caveat]:
    limits = (
        "The 95% intervals allow for sampling and randomization, but not for untrue answers or "
        "for who chose to take part."
    )
    return [*_as_caveats(_of_any_data(stored)), Caveat(kind="intervals", message=limits)]


def _of_question(survey: Survey, question: Question) -> Worded:
    if not question.randomized:
        yield "plain", "This question is plain: its answers were not randomized."
    if question.combined:
        yield "combined", "This was not asked, but worked out from other answers."
    if question.bounds and not question.randomized:
        yield (
            "outliers",
            "The interval allows for a rare answer at either end of the question's range, even if "
            "nobody here gave one.",
        )
    if question.randomized and survey.merges_of(question.id):
        yield (
            "merged",
            "A merged row is estimated as a whole. With noise, and a share near 0, it can differ "
            "from the sum of its rows.",
        )


def _of_everybody(survey: Survey, found: QuestionEstimates, pools: bool) -> Worded:
    if found.withheld:
        yield (
            "withheld",
            "Withheld: the survey is sealed, and this estimate would be about fewer than "
            f"{survey.fewest_shown} people.",
        )
        return
    if found.design_effect and pools:
        yield "levels_unweighted", "The pooled estimate and the privacy groups are not weighted."
    if any(group.withheld for group in found.groups):
        yield "withheld_levels", f"Some privacy groups are withheld. {_seal_rule(survey)}"
    p = found.levels_agree_p
    if disagree := pools and p is not None and p < DISAGREEMENT_P:
        yield (
            "levels_disagree",
            "The levels disagree: people who chose different privacy levels seem to have answered "
            "differently. Do not use the pooled estimate. The other allows for that.",
        )
    if found.pooled and pools:
        test = "" if p is None else f" Test that the levels agree: {format_p(p)}."
        if test and not disagree:
            test += " That does not show that they do: the test misses many real differences."
        yield (
            "pooled",
            "The pooled estimate assumes that the true shares are the same at every level. It can "
            f"be far off if people with something to hide chose more privacy.{test}",
        )


def _seal_rule(survey: Survey) -> str:
    return (
        f"This survey is sealed, and gives no estimate for under {survey.fewest_shown} people, "
        "and none from which one could be had by subtraction."
    )


def _of_subgroups(survey: Survey, question: str, withheld: list[Value]) -> Iterator[Caveat]:
    if withheld:
        message = f"Withheld. {_seal_rule(survey)}"
        yield Caveat(
            kind="withheld_subgroups", message=message, question=question, subgroups=withheld
        )


def of_estimates(survey: Survey, frame: Estimates, own: QuestionInTurn) -> Iterator[Caveat]:
    several_levels, name = sum(bool(level.responses) for level in frame.levels) > 1, own.question.id
    # Otherwise the pooled estimate assumes nothing, and the pages leave it out.
    pools = several_levels and own.question.randomized
    yield from _as_caveats(_of_everybody(survey, own.unsplit, pools), question=name)
    yield from _of_subgroups(survey, name, own.withheld)
    yield from _as_caveats(_of_question(survey, own.question), question=name)


def _of_differences(found: Breakdown) -> Worded:
    differences = found.all_differences
    if found.among == "answered":
        yield "base", "The differences are among those who were asked and answered."
    if found.p is not None and found.p >= CLEAR_P:
        yield (
            "no_clear_difference",
            "These subgroups cannot be told apart. That does not show that they are alike: a "
            "difference could be hidden in the noise.",
        )
    if any(difference.p is None for difference in differences):
        yield "not_tested", f"A difference with no p is not tested: under {LEAST_TO_TEST} people."
    if len(differences) > 1:
        shown = sum(bool(own.responses) and not own.withheld for own in found.subgroups)
        largest = "Each subgroup is compared with the largest. " * (shown > ALL_PAIRS_UP_TO)
        yield (
            "many_differences",
            f"{largest}Each p allows for all {len(differences):,} comparisons. Each interval "
            "stands alone, so one may miss zero while its subgroups cannot be told apart.",
        )


def of_breakdown(survey: Survey, found: Breakdown) -> Iterator[Caveat]:
    name = found.question
    yield from _of_subgroups(survey, name, [own.value for own in found.subgroups if own.withheld])
    yield from _as_caveats(_of_differences(found), question=name)
    yield from _as_caveats(_of_question(survey, survey.question(name)), question=name)


def _of_association(survey: Survey, found: Association) -> Worded:
    pair = survey.question(found.first), survey.question(found.second)
    if any(question.is_follow_up for question in pair):
        yield (
            "skip_logic",
            "Not everybody was asked both. Skip logic links a follow-up to the question that leads "
            "to it, whatever the test says, and noise can put a share on a combination that cannot "
            "occur.",
        )
    if links.share_an_answer(survey.questions, *pair):
        yield (
            "same_answer",
            "The same answer counts in both, so they go together whatever the test says.",
        )
    if found.p is None:
        yield "no_test", "The reports do not vary enough to tell whether these answers go together."
    elif found.p < CLEAR_P:
        yield "cause", "A link does not show that one causes the other."
    else:
        yield (
            "no_clear_link",
            "No link between these answers can be shown. Both are noisy, so it takes many "
            "responses to see one.",
        )
    if not all(question.categorical for question in pair):
        yield (
            "rounded",
            "A randomized number is rounded at random to one of its bounds, so the correlation of "
            "the number itself is at least this strong.",
        )


def of_association(survey: Survey, found: Association) -> list[Caveat]:
    return _as_caveats(_of_association(survey, found))


def _of_regression(survey: Survey, found: Regression) -> Worded:
    question, terms = survey.question(found.question), found.terms[1:]
    if question.silences:
        yield "base", "The odds are among those who were asked and answered."
    if found.missing:
        reasons = ", were not asked" * bool(question.is_follow_up)
        reasons += ", or are in a subgroup that the seal withholds" * survey.sealed
        yield (
            "left_out",
            f"People are left out if they have no answer to a predictor{reasons}: "
            f"{found.missing:,} in all.",
        )
    if not any(term.wording in ("firm", "range") for term in terms):
        yield (
            "no_clear_ratio",
            "No odds ratio clearly differs from 1. That does not show that the predictors do not "
            "matter.",
        )
    yield "cause", "An odds ratio shows a link, not a cause."
    if len(terms) > 1:
        yield "many_predictors", "These p-values do not allow for the number of predictors."
    if found.intervals == "profile":
        yield (
            "open_interval",
            "An interval that starts at 0 or has no limit means that the reports cannot rule out a "
            "share of 0 or 100%.",
        )


def of_regression(survey: Survey, found: Regression) -> list[Caveat]:
    return _as_caveats(_of_regression(survey, found))


def _of_trend(found: Trend) -> Worded:
    for own in found.not_compared:
        yield "not_compared", f"Wave {own.wave} is not compared: {own.reason}."
    series = [found, *(found.by or ())]
    if any(wave.withheld for own in series for wave in own.waves):
        yield "withheld", "A sealed wave withholds some figures, and they are in no pooled one."
    if any(own.changes for own in series):
        yield (
            "changes",
            "Each p allows for all the answers, and all the subgroups, that are compared between "
            "two waves. Where nothing has changed, 1 question in 20 will still seem to.",
        )


def of_trend(survey: Survey, found: Trend) -> list[Caveat]:
    question = survey.question(found.question)
    return _as_caveats(_of_trend(found)) + _as_caveats(_of_question(survey, question))


def of_versions(survey: Survey, found: Versions) -> list[Caveat]:
    message = "Each version's figures are of those who were asked it and answered."
    withheld = [own.question for own in (found.first, found.second) if own.withheld]
    return [Caveat(kind="base", message=message)] + [
        Caveat(kind="withheld", message=f"Withheld. {_seal_rule(survey)}", question=name)
        for name in withheld
    ]
