"""A question's headline, which is the one number that stands for it in a line or a sentence."""

from dataclasses import asdict, dataclass

from dpsurvey.analysis.leader import leader
from dpsurvey.analysis.tally import Estimate
from dpsurvey.model.estimates import Figure, MergedShare, Share, Summary
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import Release
from dpsurvey.model.survey import Survey


@dataclass(frozen=True)
class Headline:
    """A mean, or the share of `answers`. It is of those who answered, if not all had to."""

    figure: Figure
    answers: tuple[str, ...] = ()
    all_but: str = ""  # the id of "Never", if the answers are all the others
    is_leader: bool = False  # nobody chose the answer, so it is the one with the highest estimate
    has_rivals: bool = False  # another answer may be as common as the leader


def answer_shares(question: Question, found: Summary | Release) -> list[Share]:
    """List the share of each real answer, among those who answered if not all had to."""
    return (found.answered if question.silences else found.shares) or []


def merged_shares(question: Question, found: Summary | Release) -> list[MergedShare]:
    return (found.merged_answered if question.silences else found.merged) or []


def share_of(
    question: Question, found: Summary | Release, answers: tuple[str, ...]
) -> Figure | None:
    """Find the share of one answer, or of a merge of several."""
    if len(answers) == 1:
        return next((s for s in answer_shares(question, found) if s.value in answers), None)
    return next((s for s in merged_shares(question, found) if {*s.answers} == {*answers}), None)


def _leading(question: Question, shares: list[Share]) -> Headline:
    known = [s for s in shares if s.estimate is not None]
    if not known:
        first = question.choices[0]
        return Headline(shares[0], (first.id,), is_leader=True)
    numbers = [Estimate(**s.model_dump(include={"estimate", "se", "low", "high"})) for s in known]
    place, interval, has_rivals = leader(numbers)
    choice = next(own for own in question.choices if own.id == known[place].value)
    figure = Share(value=choice.id, unweighted=known[place].unweighted, **asdict(interval))
    return Headline(figure, (choice.id,), is_leader=True, has_rivals=has_rivals)


def _rest(share: Figure) -> Share:
    """Return the share of all the other answers."""
    estimate, low, high = (
        None if n is None else 1 - n for n in (share.estimate, share.high, share.low)
    )
    plain = share.unweighted and _rest(share.unweighted)
    return Share(value=None, estimate=estimate, se=share.se, low=low, high=high, unweighted=plain)


def _ever(question: Question, shares: list[Share]) -> Headline:
    """Give the share who did not say "Never", which is what a scale of how often is for."""
    never = next(own for own in shares if own.value not in question.happened)
    return Headline(_rest(never), tuple(question.happened), all_but=str(never.value))


def figure_like(top: Headline, question: Question, found: Summary | Release) -> Figure | None:
    """Find, in other results of the question, the figure for this headline's answers."""
    if not top.answers:
        return found.mean
    if top.all_but:
        never = share_of(question, found, (top.all_but,))
        return never and _rest(never)
    return share_of(question, found, top.answers)


def headline(survey: Survey, question: Question, found: Summary | Release) -> Headline:
    """Choose the answers that the organiser named, or else a yes or "ever", or else the leader."""
    if found.mean:
        return Headline(found.mean)
    named = survey.headline_of(question.id)
    if named and (figure := share_of(question, found, named.answers)):
        return Headline(figure, named.answers)
    shares = answer_shares(question, found)
    if row := question.answer_row(None):
        return Headline(shares[row.outcome], (question.main_answer,))
    if question.ordered and question.happened and not named:
        return _ever(question, shares)
    return _leading(question, shares)
