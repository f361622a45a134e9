"""A file's header, and finding a column in it by the name that the user gave."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dpsurvey.datafiles.formats import Heading, Row, note, unreadable
from dpsurvey.datafiles.text import fold, listed, quoted, shortened, tidy
from dpsurvey.errors import InvalidInput, Problem

_BY_NUMBER = re.compile(r"column ([1-9]\d{0,5})")
# A part that is this long may stop in the middle of a word.
_LONG_PART = 12


def part_pattern(part: str) -> re.Pattern[str]:
    """Match whole words, so that Q1 is no part of Q10, nor age of language."""
    part = fold(part)
    before = r"(?<![a-z\dà-ÿ])" if part[:1].isalnum() else ""
    after = r"(?![a-z\dà-ÿ])" if part[-1:].isalnum() else ""
    if len(part) >= _LONG_PART and not part[-1].isdigit():
        after = ""
    return re.compile(before + re.escape(part) + after)


class Header:
    """The headings of a file's columns, each with a name of its own or with none.

    `row` is the number of the row of names, or 0 if the format keeps them apart from its rows.
    `rows` are the rows that make up the header, `end` is the number of the last of them, and
    `tool` is the program that wrote the file, if that shows. The file has `width` columns, and
    any headings after those join several of them.
    """

    def __init__(
        self, headings: Sequence[Heading], row: int = 0, rows: Sequence[Row] = (), tool: str = ""
    ) -> None:
        uses = Counter(heading.name for heading in headings)
        self.headings = [
            replace(own, name=f"{own.name} (column {number})", aliases=(own.name, *own.aliases))
            if own.name and uses[own.name] > 1
            else own
            for number, own in enumerate(headings, 1)
        ]
        self.row, self.rows, self.tool = row, rows, tool
        self.width = sum(not heading.options for heading in headings)
        self.end = row + max(len(rows) - 1, 0)
        self.notes: list[Problem] = []

    def titles(self, most: int) -> dict[str, str]:
        """Map each name to a title of about `most` characters that tells it from the others."""
        titles = {
            number: shortened(": ".join(dict.fromkeys(filter(None, [h.name, h.question]))), most)
            for number, h in enumerate(self.headings, 1)
            if h.name
        }
        uses = Counter(titles.values())
        # A heading that joins several columns is listed just before the first of them.
        order = sorted(titles, key=lambda n: min(self.headings[n - 1].options, default=n - 0.5))
        return {
            self.headings[n - 1].name: titles[n] + f" (column {n})" * (uses[titles[n]] > 1)
            for n in order
        }

    def _called(self, name: str) -> list[int]:
        """List the columns with this very name. Case matters only if two names differ by it."""
        exact, folded, named = tidy(name), fold(name), list(enumerate(self.headings))
        if not exact:
            return []
        return (
            [place for place, own in named if own.name == exact]
            or [place for place, own in named if own.name.casefold() == folded]
            or [p for p, own in named if folded in map(str.casefold, (own.question, *own.aliases))]
        )

    def candidates(self, name: str) -> list[int]:
        """List the columns that have this name, or else this number, or else this in their name."""
        if (places := self._called(name)) or not fold(name):
            return places
        if (number := _BY_NUMBER.fullmatch(fold(name))) and int(number[1]) <= len(self.headings):
            return [int(number[1]) - 1]
        has_part = part_pattern(name).search
        places = [p for p, own in enumerate(self.headings) if has_part(own.name.casefold())]
        joined = {part for place in places for part in self.headings[place].options}
        places = [place for place in places if place not in joined]
        # Kobo writes group/question, and then group/question/option for each of its options.
        ending = f"/{fold(name)}"
        return (
            [place for place in places if self.headings[place].name.casefold().endswith(ending)]
            or places
            or [p for p, own in enumerate(self.headings) if has_part(own.question.casefold())]
        )

    def find(self, name: str) -> int | None:
        """Return the place of the one column that has this very name."""
        places = self._called(name)
        return places[0] if len(places) == 1 else None

    def require(self, name: str, field: str) -> int:
        """Return a column's place, or refuse the `field` that asked for it."""
        places = self.candidates(name)
        if not places:
            raise self._unknown(name, field)
        if len(places) > 1:
            raise self._ambiguous(name, field, places)
        own = self.headings[places[0]]
        if fold(name) not in (own.name.casefold(), own.question.casefold()):
            title = own.name if part_pattern(name).search(own.name.casefold()) else own.question
            shown = quoted(title or own.name)
            self.notes.append(note(f"{quoted(name)} was taken to mean the column {shown}"))
        return places[0]

    def split(self, text: str) -> tuple[str, str]:
        """Split COLUMN=VALUE at the sign that ends a column's name, since either may hold one."""
        signs = [sign.start() for sign in re.finditer("=", text)][:20]
        pairs = [(text[:at], text[at + 1 :]) for at in signs]
        for fits in (self._called, lambda name: len(self.candidates(name)) == 1):
            for name, value in reversed(pairs):
                if fits(name.removesuffix("!")):
                    return name, value
        return pairs[0]

    def _ambiguous(self, name: str, field: str, places: list[int]) -> InvalidInput:
        first, second = places[0] + 1, places[1] + 1
        if self._called(name):
            message = f"columns {first} and {second} are both called {quoted(name)}"
            remedy = f"Give 'column {first}' or 'column {second}' in place of that name"
            return unreadable(message, "duplicate_column", remedy)
        shown = listed([f"{quoted(self.headings[p].name)} (column {p + 1})" for p in places], 6)
        message = f"{quoted(name)} is part of {len(places):,} columns' names: {shown}"
        remedy = f"Give more of the name, or its number, as in 'column {first}'"
        return InvalidInput.at(field, message, "duplicate_column", remedy)

    def _unknown(self, name: str, field: str) -> InvalidInput:
        titles = self.titles(60)
        holder = f"row {self.row:,}" if self.row else "the file"
        shown = listed([repr(title) for title in titles.values()])
        message = f"there is no column {quoted(name)}; {holder} has {shown}"
        remedy = "If that is not the header, set {header_row} or {delimiter}" if self.row else ""
        if near := difflib.get_close_matches(name[:200], [own[:200] for own in titles], 1):
            message, remedy = f"{message}. Did you mean {quoted(near[0])}?", ""
        return InvalidInput.at(field, message, "no_column", remedy)
