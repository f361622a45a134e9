"""Check every number on the respondent's pages against the worst case. None may be left over."""

import math
import re
from fractions import Fraction
from functools import cached_property
from urllib.parse import quote

from tests.support.stated import Statements, plurals_starting, take_part
from tests.support.worst_case import NOT_ASKED, WorstCase

KEPT = "Keeps your answer %(rate)s times in 100."
_KEPT_BRIEFLY = "Keeps %(rate)s answers in 100."
_NOTHING_RANDOMIZED = "In your version, no answer is randomized: all are stored as you give them."
_RATES = [
    KEPT,
    "Each box is randomized by itself, and kept %(rate)s times in 100.",
    "Your number is not stored. It is rounded at random to %(low)s or %(high)s, and that is kept "
    "%(rate)s times in 100.",
    "The sum is not stored. It is rounded at random to 0 or %(high)s, and that is kept %(rate)s "
    "times in 100.",
]
_SHIFT = "can shift the odds about you %(shift)s."
_QUESTION_ODDS = [
    f"With the answers that are linked to it, this answer {_SHIFT}",
    f"With its follow-up questions, this answer {_SHIFT}",
    f"Together the boxes {_SHIFT}",
    f"Through what is stored, it {_SHIFT}",
]
_TOTAL = (
    f"In total, %(count)s randomized answer is stored. It {_SHIFT}",
    f"In total, %(count)s randomized answers are stored. Together they {_SHIFT}",
)
_STRAY_YES = (
    "At this level most records hold some yeses by chance, even those of people who answer no to "
    "everything."
)
_EXAMPLE = (
    "“Shift the odds by 3 times” means: someone who thought an answer had a chance of 1 in 10 "
    "could at most come to think 1 in 4."
)
_WITHOUT_SCRIPTS = (
    "The form works without JavaScript. But then, in at most 1 case in %(many)s, the size of what "
    "you send can tell someone who watches your network something about your answers. They can "
    "also see if the form comes back with a mistake."
)
_EXAMPLE_RATE = "At a level that keeps an answer %(rate)s times in 100, this might be stored:"
_EXAMPLES = [
    "Suppose that %(count)s people answer “Yes” to “Did you drink tea today?”",
    "Suppose that %(count)s people answer “0” to “How many cups of tea did you drink today?”, "
    "which has answers from 0 to %(most)s.",
]
_BOXES = "Each tick box is randomized by itself, so there are %(count)s randomized answers in all."
_COUNTS = plurals_starting(
    "%(count)s question is", "For %(count)s question,", "%(count)s combined answer is"
)
_SIZES = plurals_starting("Up to %(num)s", "%(num)s question", "About %(num)s")
_SMALLEST_GROUP = (
    "The organiser is shown no results about a group of fewer than %(count)s people, even if that "
    "is everybody who answers."
)
_NO_BOUNDS = [
    "Only if you answered “%(answers)s” to question %(number)s.",
    "Only if number %(number)s comes to “%(answers)s” for you.",
    "It counts towards %(names)s.",
    "It adds up these questions: %(numbers)s. The first option counts 0, the next 1, and so on.",
    "It is “Yes” if the sum is %(least)s or more, and otherwise “No”.",
]
# A level's epsilon is a float, so even an exact bound may be off in its last digits.
_FLOAT_ERROR = 1e-13


def at_least(stated, truth):
    assert stated >= truth - _FLOAT_ERROR * abs(truth), f"{float(stated)} understates {truth}"


def check_shift(found, ratio):
    """A page gives no odds where they pass a million, but always an epsilon."""
    if "odds" in found:
        at_least(found["odds"], ratio)
    else:
        assert found["epsilon"] > math.log(10**6)
    at_least(found["epsilon"], math.log(ratio))


def check_rate(stated, chance):
    assert abs(stated - 100 * chance) <= (0.501 if stated.denominator == 1 else 0.05)
    assert stated < 100


class FormBounds:
    """`gaps` collects how far each question's stated epsilon is above its worst case."""

    def __init__(self, survey):
        self.survey, self.language, self.gaps = survey, survey.language, []

    @cached_property
    def worst(self):
        return [WorstCase(self.survey, number) for number in range(len(self.survey.levels))]

    def _published(self, said, level):
        (found,) = said.take(f"All results published here, together, {_SHIFT}")
        check_shift(found, math.exp(self.survey.levels[level].budget))
        failing = said.take("That limit may fail with a chance of at most 1 in %(many)s.")
        at_least(sum(1 / own["many"] for own in failing), self.survey.delta)

    def _card(self, card, level):
        said = Statements(card, self.language)
        (rate,) = said.take(KEPT) or said.take(_KEPT_BRIEFLY)
        check_rate(rate["rate"], max(self.worst[level].keep_rates().values()))
        said.assert_no_more()
        return rate["rate"]

    def _limits(self, item, level):
        worst, said = self.worst[level], Statements(item, self.language)
        self._published(said, level)
        if worst.keep_rates():
            (one,) = said.take(f"One randomized answer {_SHIFT}")
            check_shift(one, worst.of_item)
            totals = said.take("All %(count)s together: %(shift)s.") or [one | {"count": 1}]
            for together in totals:
                check_shift(together, worst.of_all)
                assert together["count"] == len(worst.people[0].items)
        said.assert_no_more()

    def _example(self, example, rates):
        draws, said = example.select_one(".draws").extract(), Statements(example, self.language)
        (rate,) = said.take(_EXAMPLE_RATE)
        assert rate["rate"] == min(rates)
        (crowd,) = said.take(_EXAMPLES[0]) or said.take(_EXAMPLES[1])
        assert crowd["count"] == len(draws.select(".tag"))
        odds = math.exp(min(level.epsilon for level in self.survey.levels))
        check_rate(rate["rate"], odds / (odds + crowd.get("most", 1)))
        said.assert_no_more()

    @property
    def offered(self):
        """The numbers of the levels on the form. With nothing randomized, only the safest."""
        budgets = [level.budget for level in self.survey.levels]
        if self.worst[0].keep_rates():
            return range(len(budgets))
        return [budgets.index(min(budgets))]

    def levels(self, page):
        """Check the first page, or the same part of the printed form."""
        for item, level in zip(page.select(".limits li"), self.offered, strict=True):
            self._limits(item.extract(), level)
        rates = [
            self._card(
                own.extract(), self.survey.level_number(own.input["value"]) if own.input else 0
            )
            for own in page.select(".level")
        ]
        assert len(rates) == len(self.survey.levels) * bool(self.worst[0].keep_rates())
        if rates:
            self._example(page.select_one(".example").extract(), rates)
        (said,) = take_part(page, ".disclosure dl", self.language)
        for found in said.take(_SMALLEST_GROUP):
            assert self.survey.withholds_everything(found["count"] - 1)
        for found in said.take(_BOXES):
            assert found["count"] == len(self.worst[0].people[0].items)
        for message in _COUNTS:
            said.take(message)
        said.assert_no_more()

    def _question(self, box, question, level):
        worst = self.worst[level]
        for part in box.select(
            "legend, .typed, label, li, .fault"
        ):  # its number, options and sources
            part.extract()
        said = Statements(box, self.language)
        rates = [found["rate"] for message in _RATES for found in said.take(message)]
        assert len(rates) == (question.stored and question.randomized)
        for rate in rates:
            check_rate(rate, worst.keep_rates()[question.id])
        odds = [found for message in _QUESTION_ODDS for found in said.take(message)]
        for found in odds:
            check_shift(found, worst.of_question[question.id])
            self.gaps.append(found["epsilon"] - math.log(worst.of_question[question.id]))
        if not odds:  # Then the level's odds for one answer are all that the respondent has seen.
            at_least(math.exp(self.survey.levels[level].epsilon), worst.of_question[question.id])
        for message in _NO_BOUNDS:
            said.take(message)
        said.assert_no_more()

    def questions(self, page, level, arms=None):
        """Check the page of questions for those in these arms, or the rest of the printed form."""
        worst = self.worst[level]
        people = [own for own in worst.people if (arms or {}).items() <= own.given.items()]
        for question in self.survey.questions:
            if box := page.find(id=f"question-{question.id}"):
                self._question(box.extract(), question, level)
            elif not question.assigned:
                assert arms and {own.answers[question.id] for own in people} == {repr(NOT_ASKED)}
        take_part(page, ".unscripted, .progress")  # conditions and progress, by number
        said = Statements(page, self.language)
        totals = said.take(_TOTAL)
        if said.take(_NOTHING_RANDOMIZED) and arms:
            assert len({tuple(own.items) for own in people}) == 1
        else:
            assert len(totals) == bool(worst.people[0].items)
        for found in totals:
            check_shift(found, worst.of_all)
            assert found["count"] == len(worst.people[0].items)
        if said.take(_STRAY_YES):
            assert min(worst.chances_of_a_stray_yes(), default=1) > 0.5
        self._published(said, level)
        self.rest(said)

    def rest(self, said):
        if said.take(_EXAMPLE):
            text = said.translated(_EXAMPLE).replace("十分之一", "1/10").replace("四分之一", "1/4")
            odds, a, of_a, b, of_b = map(int, re.findall(r"\d+", text))
            assert odds * Fraction(a, of_a - a) <= Fraction(b, of_b - b)
        for message in _SIZES:
            said.take(message)
        assert all(found["many"] <= 50 for found in said.take(_WITHOUT_SCRIPTS))
        said.assert_no_more()

    def padding(self, start, questions):
        """A length tells something only if it is so near an end that others cannot give it."""
        parts = take_part(start, ".padding", self.language)
        assert len(parts) == (self.survey.randomize_on == "server")
        for said in parts:
            (found,) = said.take(_WITHOUT_SCRIPTS)
            padding, longest = questions.select_one("[name=padding]"), {}
            for own in questions.select("fieldset input[name]"):
                value = own["value"] or "７" * int(own["maxlength"])
                key = own["name"], own["type"] == "checkbox" and value
                longest[key] = len(f"&{own['name']}={quote(value, safe=' ')}")
            spread = len(quote(padding["value"] + padding["data-rest"])) - 6
            assert found["many"] * sum(longest.values()) <= spread + 5
            said.assert_no_more()
