"""Giving each question and note its skip logic, and reporting whatever is not exact."""

from collections.abc import Iterator
from dataclasses import dataclass

from dpsurvey.service.surveys.xlsform.changes import Changes, Kind
from dpsurvey.service.surveys.xlsform.diagrams import NOBODY
from dpsurvey.service.surveys.xlsform.meaning import Audience, Decider, Meaning
from dpsurvey.service.surveys.xlsform.outline import Entry
from dpsurvey.service.surveys.xlsform.questions import ImportedQuestion
from dpsurvey.service.surveys.xlsform.rules import Rule, Rules


@dataclass(frozen=True)
class Placing:
    """The rule of a section, and the rule of something in it."""

    section: Rule
    own: Rule


class SkipLogic:
    """It must `meet` every entry in the form's order, so that conditions see only earlier ones."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._meaning = changes, Meaning(changes)
        self._rules = Rules(self._meaning.sets)
        self._audiences: dict[Entry, Audience] = {}
        self._of_groups: dict[Entry, Rule] = {}

    def meet(self, entry: Entry) -> None:
        around = self._audiences[entry.groups[-1]] if entry.groups else Audience()
        self._audiences[entry] = self._meaning.audience(entry.name, entry.bound("relevant"), around)
        if entry.kind == "group":
            self._of_groups[entry] = self._rules.nearest(self._audiences[entry])

    def is_for_everybody(self, entry: Entry) -> bool:
        return self._audiences[entry].people == Audience().people

    def is_exact(self, entry: Entry, placing: Placing) -> bool:
        return placing.own.people == self._audiences[entry].people

    def deciding_ids(self, entry: Entry) -> set[str]:
        return {own.question.id for own in self._audiences[entry].deciders}

    def best(self, entry: Entry, sections: Iterator[Rule]) -> tuple[int, Placing]:
        """Return the first section where the entry's rule is exact, or else the best, by number."""
        best = 0, Placing(Rule(), Rule(NOBODY))
        audience, tried = self._audiences[entry], set()
        for number, section in enumerate(sections):
            at_most = Rule(self._meaning.sets.all([audience.people, section.people]))
            if section.people in tried or not self._rules.is_wider(at_most, best[1].own):
                continue
            tried.add(section.people)
            placing = Placing(section, self._rules.nearest(audience, section.people))
            if self.is_exact(entry, placing):
                return number, placing
            if self._rules.is_wider(placing.own, best[1].own):
                best = number, placing
        return best

    def place(self, entry: Entry, question: ImportedQuestion, page: Entry | None) -> Placing | None:
        """Return a question's rules, or None if it is left out. `page` is its section's group."""
        audience = self._audiences[entry]
        groups = [page, *reversed(page.groups)] if page else []
        usual = [self._of_groups[own] for own in groups if self._of_groups[own].people != NOBODY]
        usual.append(Rule())

        def sections() -> Iterator[Rule]:
            yield from usual
            yield from self._rules.for_own_section(audience)

        number, placing = self.best(entry, sections())
        deciders = placing.section.deciders + placing.own.deciders
        decider = Decider(question, self._meaning.sets, audience.people, NOBODY, deciders)
        if question.values:
            self._meaning.deciders[entry.name] = decider
        is_protected = any(own.question.can_be_randomized for own in deciders)
        if is_protected and not question.can_be_randomized:
            self._changes.add(Kind.PLAIN_FOLLOW_UP, entry.name, self._original(entry))
            return None
        if not self.report(entry, placing):
            return None
        if number >= len(usual):
            self._changes.add(Kind.OWN_PAGE, entry.name)
        decider.asked_here = placing.own.people
        return placing

    def _original(self, entry: Entry) -> str:
        return f"the condition was {self._audiences[entry].condition}"

    def report(self, entry: Entry, placing: Placing) -> bool:
        """Say how these rules differ from the form's. Return whether anybody meets them."""
        wanted, shown = self._audiences[entry].people, placing.own.people
        if shown == NOBODY:
            kind = Kind.NEVER if wanted == NOBODY else Kind.UNMET
            self._changes.add(kind, entry.name, self._original(entry))
        elif shown != wanted:
            now = "; and ".join(filter(None, map(str, (placing.section, placing.own))))
            detail = f"{self._original(entry)}. It is now that {now}"
            self._changes.add(Kind.NARROWED, entry.name, detail)
        return shown != NOBODY
