"""The charts of one question's results: its answers, its mean, and subgroups against the whole."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dpsurvey.model import headlines
from dpsurvey.model.conditions import all_hold
from dpsurvey.model.estimates import Share, Subgroup, Summary
from dpsurvey.model.headlines import Headline
from dpsurvey.model.items import Bounds
from dpsurvey.model.merges import shortened
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import Release, ReleasedSubgroup
from dpsurvey.model.survey import Survey
from dpsurvey.web.charts import labels, layout
from dpsurvey.web.charts.layout import Axis, Chart, Row
from dpsurvey.web.charts.numbers import Numbers, written
from dpsurvey.web.results_language import say, say_counted
from dpsurvey.web.typography import embedded, local

Results = Summary | Release
Named = tuple[str, Numbers | None]  # a row's label and its numbers


def whom(question: Question) -> str:
    """Name, in English, the people whom a question's shares are of."""
    if question.is_follow_up:
        return "those who were asked and answered"
    return "those who answered" if question.optional else "respondents"


def laid_out(named: Sequence[Named], bounds: Bounds | None) -> tuple[list[Row], Axis]:
    """Lay out shares as bars from zero, or means as dots, on an axis that fits them."""
    figures = [written(found, bounds) for _, found in named]
    spans = layout.fitted(
        (found, figure) for (_, found), figure in zip(named, figures, strict=True)
    )
    if bounds:
        lows, highs = zip(*spans or [(bounds.low, bounds.high)], strict=True)
        spare = (max(highs) - min(lows)) / 2
        low, high = max(min(lows) - spare, bounds.low), min(max(highs) + spare, bounds.high)
        axis = layout.number_axis(low, high)
    else:
        axis = layout.share_axis(layout.share_end(high for _, high in spans))
    make = layout.dot_row if bounds else layout.bar_row
    return [make(*own, figure, axis) for own, figure in zip(named, figures, strict=True)], axis


def listed(title: str, caption: str, head: str, named: Sequence[Named]) -> Chart:
    """Chart any shares, in the order given."""
    return Chart(title, caption, head, *laid_out(named, None))


def _sides(survey: Survey, question: Question) -> list[int]:
    """Give each step of a scale its side: -1 for the left, 1 for the right, and 0 for its middle.

    The scale is split beside the answers that matter, or after a "Never", or else in its middle.
    """
    ids, named = [choice.id for choice in question.choices], survey.headline_of(question.id)
    for chosen in (named.answers if named else (), question.happened):
        marks = [name in chosen for name in ids]
        if sum(map(bool.__ne__, marks, marks[1:])) == 1:
            return [-1 if mark == marks[0] else 1 for mark in marks]
    middle = (len(ids) - 1) / 2
    return [(n > middle) - (n < middle) for n in range(len(ids))]


def _diverging(named: Sequence[Named], sides: Sequence[int]) -> tuple[list[Row], Axis]:
    figures = [written(found) for _, found in named]

    def end(side: int) -> float:
        rows = zip(named, figures, sides, strict=True)
        spans = layout.fitted((found, own) for (_, found), own, at in rows if at in (side, 0))
        return layout.share_end(high for _, high in spans)

    axis = layout.share_axis(end(1), end(-1))
    rows = zip(named, figures, sides, strict=True)
    return [layout.bar_row(*own, figure, axis, side) for own, figure, side in rows], axis


def answers(
    survey: Survey,
    question: Question,
    found: Results,
    caption: str = "",
    shares: Sequence[Share] | None = None,
) -> Chart:
    """Chart a number's mean, a scale's steps, or any other question's answers from the top down.

    Shares are of those who answered, unless others are given as `shares`.
    """
    if found.mean:
        rows, axis = laid_out([(say("Mean"), found.mean)], question.bounds)
        return Chart(labels.text(question), caption, say("Number"), rows, axis)
    chosen = survey.headline_of(question.id)
    merged = [] if shares else headlines.merged_shares(question, found)
    own = list(shares or headlines.answer_shares(question, found))
    top = headlines.headline(survey, question, found)
    if top.is_leader and isinstance(top.figure, Share) and not shares:
        own = [top.figure if share.value == top.figure.value else share for share in own]
    if question.main_answer and not shares:
        # The other answer is the rest, and beside it a rare one could not be seen.
        own = [s for s in own if s.value in (chosen.answers if chosen else [question.main_answer])]
    elif not question.ordered:
        # An estimate that says nothing must not set the order.
        sizes = {s.value: s.estimate or 0 for s in own if s.wording != "too_few"}
        own.sort(key=lambda share: (share.value in question.silences, -sizes.get(share.value, 0)))
    named: list[Named] = [(labels.answer(question, s.value), s) for s in own]
    named += [(labels.merged(question, s.answers, s.label), s) for s in merged]
    line = None
    if question.ordered and len(own) == len(question.choices):
        values = (row.value for row in question.rows)
        side_of = dict(zip(values, _sides(survey, question), strict=False))
        sides = [side_of[share.value] for share in own]
        sides += [-1 if all(side_of[a] < 0 for a in share.answers) else 1 for share in merged]
        rows, axis = _diverging(named, sides)
        line = axis.place(0)
    else:
        rows, axis = laid_out(named, None)
    members: list[Sequence[object]] = [*([s.value] for s in own), *(s.answers for s in merged)]
    for number, ids in enumerate(members):
        matters = bool(chosen and {*ids} == {*chosen.answers} and len(rows) > 1)
        rows[number] = replace(rows[number], stands_out=matters)
    for number, share in enumerate(merged, len(own)):
        options = labels.members(question, share.answers)
        hint = say("merged") if options == rows[number].label else options
        rows[number] = replace(rows[number], hint=hint)
    if not caption and question.is_follow_up:
        caption = say("Among those who were asked and answered")
    elif not caption and question.optional:
        caption = say("Among those who answered")
    return Chart(labels.text(question), caption, say("Answer"), rows, axis, line)


def against_whole(
    title: str,
    caption: str,
    named: Sequence[Named],
    whole: Numbers | None,
    bounds: Bounds | None = None,
) -> Chart:
    """Chart subgroups below everybody, whose estimate is a line through them all."""
    if whole is None:
        return Chart(title, caption, say("Subgroup"), *laid_out(named, bounds))
    rows, axis = laid_out([(labels.everybody(), whole), *named], bounds)
    rows[0] = replace(rows[0], stands_out=True)
    line = axis.place(whole.estimate or 0) if rows[0].figure.is_drawn else None
    return Chart(title, caption, say("Subgroup"), rows, axis, line)


def answers_charted(
    survey: Survey, question: Question, found: Results
) -> dict[tuple[str, ...], str]:
    """Name each answer and merge that gets a chart of subgroups, with the headline's first."""
    if question.bounds:
        return {(): say("Mean")}
    named = survey.headline_of(question.id)
    sets = {
        tuple(own.answers): labels.merged(question, own.answers, own.label)
        for own in headlines.merged_shares(question, found)
    }
    sets |= {(choice.id,): labels.answer(question, choice.id) for choice in question.choices}
    first = next((ids for ids in sets if named and {*ids} == {*named.answers}), None)
    if question.main_answer:
        first = first or (question.main_answer,)
        return {first: sets[first]}
    return ({first: sets[first]} if first else {}) | sets


def _size(people: int, noise: float, not_all_answered: bool) -> str:
    """Say how large a subgroup is, unless the noise on that is over half of it."""
    if noise > people / 2:
        return ""
    count = local(f"{people:,}")
    if not noise:  # Only the organiser sees exact sizes.
        unit = "in the subgroup" if not_all_answered else "person" if people == 1 else "people"
        return f"{count} {unit}"
    if not_all_answered:
        return say("about %(count)s in the subgroup", count=count)
    return say_counted("about %(count)s person", "about %(count)s people", people, count=count)


def _worth(part: Subgroup | ReleasedSubgroup) -> str:
    """Say what weighting costs a subgroup, if it costs anything. Only the organiser sees this."""
    if not isinstance(part, Subgroup) or (part.design_effect or 1) < 1.005:
        return ""
    return f", worth {part.effective_size:,.0f} (design effect {part.design_effect:.2f})"


def among(question: Question, figure: str) -> str:
    """Add to a caption whom its figures are of, unless that is everybody."""
    if question.is_follow_up:
        return say("%(figure)s, among those who were asked and answered", figure=figure)
    if question.optional:
        return say("%(figure)s, among those who answered", figure=figure)
    return figure


def weighted_by(by: Question) -> str:
    return say("Weighted by “%(by)s”", by=embedded(shortened(labels.text(by))))


def arms_asked(question: Question, arm: Question) -> list[str]:
    """List the arms that a question's own skip logic does not rule out."""
    on_arm = [own for own in question.clauses if all(c.question == arm.id for c in own)]
    return [own.id for own in arm.choices if all_hold(tuple(on_arm), {arm.id: own.id})]


def in_arms(survey: Survey, question: Question) -> str:
    """Name in brackets, after a space, the arms that were asked a question, unless all were."""
    names = []
    for arm in (own for own in survey.assigned_questions if own.id in question.deciders):
        if len(asked := arms_asked(question, arm)) < len(arm.choices):
            names += [labels.answer(arm, own) for own in asked]
    return f" ({shortened(labels.listed(names))})" if names else ""


def subgroups(
    survey: Survey,
    question: Question,
    by: Question,
    parts: Sequence[Subgroup | ReleasedSubgroup],
    whole: Results | None,
    noise: float = 0,
    only: range | None = None,
) -> list[Chart]:
    """Make a chart of these subgroups for the mean, or for each answer. The headline's is first.

    `noise` is the margin of the numbers of people, if those are noisy. With `only`, just the
    charts at those places are made.
    """
    names = [getattr(part, "label", None) or labels.answer(by, part.value) for part in parts]
    asked, split_by = embedded(labels.text(question)), embedded(labels.text(by))
    title = say("%(question)s Split by: %(by)s", question=asked, by=split_by)

    def chart(caption: str, figures: Sequence[Numbers | None], everybody: Numbers | None) -> Chart:
        named = list(zip(names, figures, strict=True))
        made = against_whole(title, among(question, caption), named, everybody, question.bounds)
        sizes = [""] * (len(made.rows) - len(parts))
        sizes += [
            _size(p.responses or 0, noise, bool(question.silences)) + _worth(p) for p in parts
        ]
        rows = [replace(row, hint=size) for row, size in zip(made.rows, sizes, strict=True)]
        return replace(made, rows=rows)

    if not parts:
        return []
    charted = enumerate(answers_charted(survey, question, parts[0]).items())
    wanted = [own for place, own in charted if only is None or place in only]
    if question.bounds:
        means = [part.mean for part in parts]
        return [chart(label, means, whole.mean if whole else None) for _, label in wanted]
    return [
        chart(
            labels.quoted(label),
            [headlines.share_of(question, part, ids) for part in parts],
            headlines.share_of(question, whole, ids) if whole else None,
        )
        for ids, label in wanted
    ]


def overview(survey: Survey, found: Mapping[str, Headline | None]) -> Chart:
    """Chart one headline for each question named, on one axis. A mean has no place on it."""
    questions = [survey.question(name) for name in found]
    shares = {name: own.figure for name, own in found.items() if own and own.answers}
    drawn, axis = laid_out(list(shares.items()), None)
    by_id, rows = dict(zip(shares, drawn, strict=True)), []
    for question, own in zip(questions, found.values(), strict=True):
        figure = written(own.figure if own else None, question.bounds)
        if own and own.is_leader and figure.wording == "too_few":
            by_id.pop(question.id)
            figure = written(None)
        row = by_id.get(
            question.id, Row("", figure if own else replace(figure, wording="withheld"))
        )
        hint = "" if not own else labels.headline(survey, question, own) if own.answers else "Mean"
        if own and own.is_leader:
            verb = "may lead" if own.has_rivals else "leads"
            hint = "" if own.figure.wording == "too_few" else f"{hint} {verb}"
        if hint and question.is_follow_up:
            hint += ", of those asked"
        hint = "assigned at random" if question.assigned else hint
        rows.append(replace(row, label=question.text + in_arms(survey, question), hint=hint))
    return Chart(survey.title, "", "Question", rows, axis)
