"""Reading the numbers that a rendered page states, in any of the form's languages."""

import re
from fractions import Fraction
from functools import cache

from babel.messages.pofile import read_po
from babel.numbers import parse_decimal
from babel.support import Translations

from dpsurvey.web.assets import TRANSLATIONS

NUMBER = r"\d+(?:[.,\u202f]\d+)*(?:e-\d+)?"
_TEXTS = {"answers": r"\D+?", "names": r"(?:“\d\. \D+?”,? ?)+", "numbers": r"[\d, ]+"}


@cache
def _catalog(language):
    return Translations.load(TRANSLATIONS, [language])


def plurals_starting(*starts):
    """The form's messages that have a plural and start with one of these."""
    with (TRANSLATIONS / "es" / "LC_MESSAGES" / "messages.po").open("rb") as file:
        plurals = [message.id for message in read_po(file) if message.pluralizable]
    return [own for own in plurals if own[0].startswith(starts)]


def _spaced(element):
    """Put a space between elements, except around text that is only given a direction."""
    for own in element.select("span[dir]"):
        own.unwrap()
    element.smooth()
    return element.get_text(" ")


class Statements:
    """The text of part of a page. Each sentence is struck out once its numbers have been taken."""

    def __init__(self, element, language="en"):
        self.language = language
        self.text = re.sub(r"[ \n\xa0]+", " ", _spaced(element)).strip()

    def _pattern(self, message):
        catalog = _catalog(self.language)
        forms = (
            [catalog.gettext(message)]
            if isinstance(message, str)
            else [catalog.ngettext(*message, count) for count in (1, 2, 3)]
        )

        def blank(found):
            name = found[1]
            if name == "shift":
                (bounded,) = self._pattern("by at most %(odds)s times")
                (unbounded,) = self._pattern("by a million times or more")
                return rf"(?:{bounded}|{unbounded}) \(ε = (?P<epsilon>{NUMBER})\)"
            return _TEXTS.get(name, f"(?P<{name}>{NUMBER})")

        return [
            re.sub(r"%\\\((\w+)\\\)s", blank, re.escape(form.replace("\xa0", " ")))
            for form in forms
        ]

    def translated(self, message):
        return _catalog(self.language).gettext(message)

    def number(self, text):
        return Fraction(parse_decimal(text, self.language))

    def take(self, message):
        """Return the numbers in each place where this message stands. A pair is a plural."""
        taken = []
        for pattern in self._pattern(message):
            for found in re.finditer(pattern, self.text):
                taken.append({k: self.number(v) for k, v in found.groupdict().items() if v})
            self.text = re.sub(pattern, "", self.text)
        return taken

    def strike(self, pattern):
        self.text = re.sub(pattern, "", self.text)

    def assert_no_more(self, pattern=r"\d"):
        left = re.search(f".{{0,80}}(?:{pattern}).{{0,80}}", self.text)
        assert not left, f"a number that nothing checks: {left[0]}"


def take_part(element, selector, language="en"):
    """Cut the elements that match out of a page, and return their statements."""
    return [Statements(own.extract(), language) for own in element.select(selector)]
