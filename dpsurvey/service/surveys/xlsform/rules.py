"""Finding the skip logic that shows something to the same people as the form does.

Where there is none, the nearest is taken that shows it only to people who see it in the form.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from dpsurvey.datafiles.text import listed, shortened
from dpsurvey.model.conditions import MAX_CONDITIONS
from dpsurvey.service.surveys.xlsform.diagrams import EVERYBODY, NOBODY, Diagrams, People
from dpsurvey.service.surveys.xlsform.meaning import Audience, Decider

_Condition = tuple[Decider, list[str]]


@dataclass(frozen=True)
class Rule:
    """A `show_if`. `people` are those for whom both it and its section's rule hold."""

    people: People = EVERYBODY
    joined_by: str = "all"
    conditions: tuple[_Condition, ...] = ()

    @property
    def deciders(self) -> list[Decider]:
        return [decider for decider, _ in self.conditions]

    def field(self) -> dict[str, Any]:
        own = [{"question": by.question.id, "answers": ids} for by, ids in self.conditions]
        return {"show_if": {self.joined_by: own} if own[1:] else own[0]} if own else {}

    def __str__(self) -> str:
        parts = []
        for decider, ids in self.conditions:
            labels = [f"“{shortened(decider.question.options.label(own))}”" for own in ids]
            answers = " or ".join(labels) if len(labels) < 7 else f"one of {listed(labels, 5)}"
            parts.append(f"{decider.question.name} is {answers}")
        return (", or " if self.joined_by == "any" else ", and ").join(parts)


class Rules:
    def __init__(self, sets: Diagrams) -> None:
        self._sets = sets

    def _rule(self, joined_by: str, conditions: list[_Condition], section: People) -> Rule:
        """Make a rule of these conditions, without those that make no difference."""
        join = self._sets.any if joined_by == "any" else self._sets.all
        sets = [decider.gives_here(ids) for decider, ids in conditions]
        before = list(accumulate(sets, lambda one, other: join([one, other]), initial=join([])))
        whole, after, kept = self._sets.all([section, before[-1]]), join([]), list[int]()
        for position in reversed(range(len(sets))):
            if self._sets.all([section, join([before[position], after])]) != whole:
                after = join([after, sets[position]])
                kept.insert(0, position)
        del kept[MAX_CONDITIONS:]
        people = self._sets.all([section, join(sets[position] for position in kept)])
        return Rule(people, joined_by, tuple(conditions[position] for position in kept))

    def _any(self, wanted: People, deciders: Sequence[Decider], section: People) -> Rule:
        """Return the widest rule of the kind "any" that holds only for the wanted people."""
        conditions = []
        for decider in deciders:
            ids = [
                own
                for own in decider.would_give
                if (people := self._sets.all([section, decider.gives_here([own])])) != NOBODY
                and self._sets.within(people, wanted)
            ]
            conditions += [(decider, ids)] if ids else []
        return self._rule("any", conditions, section)

    def _needed(self, wanted: People, decider: Decider) -> Iterator[list[str]]:
        """Yield smallest lists of options, of which each of the wanted people has given one."""
        sets = self._sets
        given = {own: decider.gives_here([own]) for own in decider.would_give}
        left = [own for own in given if sets.all([wanted, given[own]]) != NOBODY]
        while left and sets.within(wanted, decider.gives_here(left)):
            if not decider.question.multiple:
                yield left
                return
            unions = (given[own] for own in left)
            before = list(accumulate(unions, lambda a, b: sets.any([a, b]), initial=NOBODY))
            kept, after = list[str](), NOBODY
            for position, own in reversed(list(enumerate(left))):
                if not sets.within(wanted, sets.any([before[position], after])):
                    kept, after = [own, *kept], sets.any([after, given[own]])
            yield kept
            left = [own for own in left if own not in kept]

    def _all(self, wanted: People, deciders: Sequence[Decider], section: People) -> Rule:
        """Return a narrow rule of the kind "all" that holds for all of the wanted people."""
        conditions = [(own, ids) for own in deciders for ids in self._needed(wanted, own)]
        return self._rule("all", conditions, section)

    def _candidates(self, audience: Audience, section: People) -> Iterator[Rule]:
        sets, wanted = self._sets, self._sets.all([audience.people, section])
        named = [own for own in audience.deciders if own.asked_here != NOBODY]
        yield Rule(section)
        yield self._any(wanted, named, section)
        yield self._all(wanted, named, section)
        # Those who were not asked a question may be known by their answers to earlier ones.
        further = list(named)
        for decider in further:
            if len(further) < MAX_CONDITIONS:
                further += [own for own in decider.deciders if own not in further]
        for search in (self._any, self._all) if further != named else ():
            if (rule := search(wanted, further, section)).people == wanted:
                yield rule
        for decider in named:
            answered = decider.gives_here(list(decider.would_give))
            wanted = sets.all([wanted, answered]) or wanted
        yield self._all(wanted, named, section)

    def nearest(self, audience: Audience, section: People = EVERYBODY) -> Rule:
        """Return the best rule for use in a section. Its `people` are NOBODY if there is none."""
        best, wanted = Rule(NOBODY), self._sets.all([audience.people, section])
        for rule in self._candidates(audience, section) if wanted != NOBODY else ():
            if rule.people == wanted:
                return rule
            if self._sets.within(rule.people, wanted) and self.is_wider(rule, best):
                best = rule
        return best

    def is_wider(self, rule: Rule, other: Rule) -> bool:
        if self._sets.within(other.people, rule.people):
            return rule.people != other.people
        return self._sets.share(rule.people) > self._sets.share(other.people)

    def for_own_section(self, audience: Audience) -> Iterator[Rule]:
        """Yield rules that a section could carry, where "and" and "or" do not fit in one rule."""
        named = [own for own in audience.deciders if own.asked_here != NOBODY]
        yield self._all(audience.people, named, EVERYBODY)
        for required in audience.requirements[:MAX_CONDITIONS]:
            yield self._any(required, named, EVERYBODY)
