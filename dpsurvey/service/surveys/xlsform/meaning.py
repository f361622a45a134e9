"""Working out for whom a form's condition holds, with the meaning that it has in an XLSForm.

There, a question that was skipped or hidden has the empty string as its answer. Whatever cannot be
followed, such as a test of a number or of a later answer, may hold for anybody or not.
"""

from dataclasses import dataclass, field
from functools import cached_property

from dpsurvey.service.surveys.xlsform import expressions
from dpsurvey.service.surveys.xlsform.changes import Changes, Kind
from dpsurvey.service.surveys.xlsform.diagrams import EVERYBODY, NOBODY, Diagrams, People
from dpsurvey.service.surveys.xlsform.expressions import Expression, compare
from dpsurvey.service.surveys.xlsform.questions import ImportedQuestion


@dataclass(eq=False)
class Decider:
    """A question with options, which later conditions may be about."""

    question: ImportedQuestion
    sets: Diagrams
    asked_in_form: People
    asked_here: People = NOBODY
    deciders: list["Decider"] = field(default_factory=list)

    @cached_property
    def would_give(self) -> dict[str, People]:
        """Map each option's id to those who would give it if they were asked."""
        own, sets = self.question, self.sets
        if not own.multiple:
            return dict(zip(own.values, sets.split(len(own.values) + own.optional), strict=False))
        # "None of these" and "Prefer not to say" cannot be ticked along with anything else.
        alone, rest = own.options.ticked_alone, EVERYBODY
        found = {}
        for name in sorted(own.values, key=lambda name: name not in alone):
            found[name] = sets.all([rest, sets.unknown()])
            rest = sets.without(rest, found[name]) if name in alone else rest
        if own.options.for_none and not own.optional:
            none = own.options.for_none[0]
            others = sets.any(people for name, people in found.items() if name != none)
            found[none] = sets.without(EVERYBODY, others)
        return {name: found[name] for name in own.values}

    def gives_here(self, options: list[str]) -> People:
        return self.sets.all(
            [self.asked_here, self.sets.any(self.would_give[own] for own in options)]
        )

    @cached_property
    def by_value(self) -> dict[str, People]:
        """Map each of the form's own names for the options to those who give it there."""
        found: dict[str, People] = {}
        for name, value in self.question.values.items():
            given = self.sets.all([self.asked_in_form, self.would_give[name]])
            found[value] = self.sets.any([found.get(value, NOBODY), given])
        found.pop("", None)
        return found

    @cached_property
    def blank(self) -> People:
        return self.sets.without(EVERYBODY, self.sets.any(self.by_value.values()))

    def by_count(self, most: int) -> list[People]:
        """List those who gave no option, one, and so on. The last gave `most` or more."""
        sets, at_least = self.sets, [EVERYBODY] + [NOBODY] * most
        for given in self.by_value.values():
            for count in range(most, 0, -1):
                more = sets.all([at_least[count - 1], given])
                at_least[count] = sets.any([at_least[count], more])
        return list(map(sets.without, at_least, [*at_least[1:], NOBODY]))


@dataclass(frozen=True)
class Audience:
    """Those to whom the form shows something, by its own condition and those of its groups."""

    people: People = EVERYBODY
    conditions: tuple[str, ...] = ()
    deciders: tuple[Decider, ...] = ()
    requirements: tuple[People, ...] = ()  # These are the sets that "and" joins.

    @property
    def condition(self) -> str:
        if len(self.conditions) == 1:
            return self.conditions[0]
        return " and ".join(f"({own})" for own in self.conditions)


class Meaning:
    """Reads conditions in the form's order. `deciders` has the questions that have come so far."""

    def __init__(self, changes: Changes) -> None:
        self.sets, self.deciders, self._changes = Diagrams(), dict[str, Decider](), changes
        self._unknown: dict[Expression, People] = {}

    def audience(self, name: str, condition: str, around: Audience) -> Audience:
        if not condition:
            return around
        expression = expressions.parse(condition)
        own = [self._holds(part) for part in expressions.parts(expression, "both")]
        nodes = list(expression.iter_subtrees_topdown())
        if any(map(self._names_missing_answer, nodes)):
            self._changes.add(Kind.NO_SUCH_ANSWER, name, condition)
        return Audience(
            self.sets.all([around.people, *own]),
            (*around.conditions, condition),
            tuple(dict.fromkeys([*around.deciders, *filter(None, map(self._decider, nodes))])),
            (*around.requirements, *own),
        )

    def _decider(self, expression: Expression) -> Decider | None:
        return self.deciders.get(expressions.referred_name(expression) or "")

    def _selection(self, expression: Expression) -> list[People] | None:
        """List those who gave each answer that a call of `selected` looks for."""
        function, arguments = expressions.call(expression)
        if function != "selected" or len(arguments) != 2:
            return None
        decider, value = self._decider(arguments[0]), expressions.literal(arguments[1])
        text = f"{value:.15g}" if isinstance(value, float) else (value or "").strip()
        if not decider or not text or (decider.question.multiple and " " in text):
            return None
        return [people for own, people in decider.by_value.items() if f" {text} " in f" {own} "]

    def _names_missing_answer(self, expression: Expression) -> bool:
        if (selection := self._selection(expression)) is not None:
            return not selection
        subject, sign, value = expressions.against_literal(expression) or (expression, "", "")
        if sign not in ("=", "!=") or not (decider := self._decider(subject)):
            return False
        return not any(compare(own, "=", value) for own in ("", *decider.by_value))

    def _holds(self, expression: Expression) -> People:
        function, arguments = expressions.call(expression)
        if expression.data in ("both", "either"):
            join = self.sets.all if expression.data == "both" else self.sets.any
            return join([self._holds(child) for child in expression.children])
        if function == "not" and len(arguments) == 1:
            return self.sets.without(EVERYBODY, self._holds(arguments[0]))
        if function in ("true", "false") and not arguments:
            return EVERYBODY if function == "true" else NOBODY
        if isinstance(number := expressions.literal(expression), float):
            return EVERYBODY if number else NOBODY
        if (selection := self._selection(expression)) is not None:
            return self.sets.any(selection)
        comparison = expressions.against_literal(expression)
        if comparison and (cases := self._cases(comparison[0], comparison[2])) is not None:
            _, sign, value = comparison
            return self.sets.any(people for own, people in cases if compare(own, sign, value))
        if expression not in self._unknown:
            self._unknown[expression] = self.sets.unknown()
        return self._unknown[expression]

    def _cases(
        self, subject: Expression, value: str | float
    ) -> list[tuple[str | float, People]] | None:
        """Divide everybody by what the subject of a comparison is for them, if that is known."""
        if (constant := expressions.literal(subject)) is not None:
            return [(constant, EVERYBODY)]
        function, arguments = expressions.call(subject)
        if not (decider := self._decider(arguments[0] if len(arguments) == 1 else subject)):
            return None
        answers = [("", decider.blank), *decider.by_value.items()]
        if function == "count-selected" and isinstance(value, float):
            most = int(min(max(value, 0), len(answers))) + 1
            return [(float(n), people) for n, people in enumerate(decider.by_count(most))]
        if decider.question.multiple:
            if function == "string-length" and value == 0:
                return [(float(n), people) for n, people in enumerate(decider.by_count(1))]
            if function or " " in str(value):
                return None
            # Several ticks are names with spaces between them, which equal no name and no number.
            _, one, several = decider.by_count(2)
            alone = [(own, self.sets.all([people, one])) for own, people in answers[1:]]
            return [answers[0], *alone, (" ", several)]
        if function == "string-length":
            return [(float(len(own)), people) for own, people in answers]
        if function == "number":
            return [(expressions.as_number(own), people) for own, people in answers]
        return None if function else [*answers]
