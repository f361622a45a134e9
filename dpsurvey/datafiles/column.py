"""One column's cells: which of them have no value, and what numbers the others are."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from dpsurvey.analysis.rows import Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.datafiles.cells import MISSING, NO, YES, key
from dpsurvey.datafiles.formats import Heading, note, unreadable
from dpsurvey.datafiles.numbers import readings, small_number
from dpsurvey.datafiles.packed_texts import Codes, held
from dpsurvey.datafiles.text import listed, quoted, rows_of
from dpsurvey.errors import InvalidInput, Problem

# "None" means no value as a report or a chance. Elsewhere it may be a group, or a count of 0.
NO_REPORT = MISSING | {"none"}
_ENGLISH = {"1", "0", "yes", "no", "y", "n", "true", "false"}
_NAME_MISSING = "If it means no value, name it in {missing}"
_LIKELY_CODE = re.compile(r"-(9|[6-9]{2,4})|9{1,3}[789]")


@dataclass(frozen=True)
class Column:
    """One column of a file. Rows that agree in all the columns read may share one entry.

    Entry i holds `texts[codes[i]]`, stands for `count[i]` rows, and first occurs on `rows[i]`.
    `missing` and `not_missing` hold the keys that the user named as having no value, or a value.
    Whatever is assumed about the cells is added to `notes`.
    """

    heading: Heading
    texts: Sequence[str]
    codes: Codes
    count: Floats
    rows: NDArray[np.intc]
    decimal: str | None
    delimiter: str | None
    notes: list[Problem]
    missing: frozenset[str] = frozenset()
    not_missing: frozenset[str] = frozenset()

    @property
    def named(self) -> str:
        return f"column {quoted(self.heading.name)}"

    @cached_property
    def keys(self) -> Sequence[str]:
        return held(map(key, self.texts), len(self.texts))

    @cached_property
    def people(self) -> Floats:
        """The number of rows that hold each text."""
        return np.bincount(self.codes, self.count).astype(float)

    def only(self, entries: Mask) -> "Column":
        """Return the column without the other entries, and without texts that only they hold."""
        codes, present = self.codes[entries], np.zeros(len(self.texts), bool)
        present[codes] = True
        codes = (np.cumsum(present, dtype=np.intc) - 1)[codes]
        texts, count = held(compress(self.texts, present), int(present.sum())), self.count[entries]
        return replace(self, texts=texts, codes=codes, count=count, rows=self.rows[entries])

    def holds(self, keys: Collection[str]) -> Mask:
        """Mark the texts that have one of these keys, or whose label has."""
        found = np.fromiter(map(keys.__contains__, self.keys), bool)
        if labels := self.heading.labels:
            found |= [text in labels and key(labels[text]) in keys for text in self.texts]
        return found

    def shown(self, text: int) -> str:
        cell = self.texts[text]
        label = self.heading.labels.get(cell)
        return f"{cell} ({quoted(label)})" if label else quoted(cell) if cell else "an empty cell"

    def show_all(self, texts: Mask, most: int = 4) -> str:
        """List the marked texts for a message, the commonest first."""
        order = np.flatnonzero(texts)[np.argsort(-self.people[texts], kind="stable")]
        first = [self.shown(text) for text in order[:most].tolist()]
        return listed(first + [""] * (len(order) - len(first)), most)

    def remark(self, texts: Mask, reading: str, remedy: str = "") -> None:
        """Add a note that counts the rows with the marked texts, and says how they were read."""
        if texts.any():
            found = f"{self.show_all(texts)} in {rows_of(self.people[texts].sum())}"
            self.notes.append(note(f"C{self.named[1:]} has {found}, {reading}", remedy))

    def locate(self, entry: int) -> str:
        return f"row {self.rows[entry]:,}, {self.named}"

    def place_of(self, text: int) -> str:
        """Point to the first row that holds `texts[text]`, and show that text."""
        return f"{self.locate(int((self.codes == text).argmax()))}: {self.shown(text)}"

    def _refusal(self, text: int, message: str, code: str, remedy: str) -> InvalidInput:
        return unreadable(f"{self.place_of(text)} {message}", code, remedy)

    def has_value(self, words: set[str], kept: Mask | None = None, quiet: bool = False) -> Mask:
        """Mark the texts that are a value, and note the others. `words` mean no value."""
        nothing = np.zeros(len(self.texts), bool)
        kept = nothing if kept is None else kept
        named = self.holds(self.missing) & ~kept if self.missing else nothing
        assumed = np.fromiter(map(words.__contains__, self.keys), bool)
        if self.heading.is_missing:
            assumed |= list(map(self.heading.is_missing, self.texts))
        assumed &= ~kept & ~named
        if self.not_missing:
            assumed &= ~self.holds(self.not_missing)
        if not quiet and (named | assumed).any():
            filled = np.fromiter(map(bool, self.texts), bool)
            self.remark(named & filled, "read as no value, as you asked")
            remedy = "If that is a value, name it in {not_missing}"
            self.remark(assumed & filled, "read as no value", remedy)
        return np.asarray(~(named | assumed))

    def small_numbers(self) -> Floats:
        """Read each entry as a chance or an epsilon, with NaN for no value."""
        values = np.full(len(self.texts), np.nan)
        for text in np.flatnonzero(self.has_value(NO_REPORT)).tolist():
            if (value := small_number(self.texts[text])) is None:
                raise self._refusal(text, "is not a number", "number", _NAME_MISSING)
            values[text] = value
        return values[self.codes]

    def numbers(self, or_groups: bool) -> Floats | None:
        """Read numbers, or yes and no as 1 and 0. With `or_groups`, mostly words give None."""
        given, labels = self.has_value(MISSING, quiet=True), self.heading.labels
        if or_groups and labels and all(text in labels for text in compress(self.texts, given)):
            remedy = "For one slope on its codes, write /1 after its name in {regress}"
            said = note(f"The labelled codes of {self.named} were read as groups", remedy)
            self.notes.append(replace(said, code="labelled"))
            return None
        is_whole = not self.heading.verbatim or not any(compress(self.texts, ~given))
        if is_whole and is_yes_and_no(compress(self.keys, given)):
            is_yes = np.array([own in YES for own in self.keys])
            if not set(compress(self.keys, given)) <= {"0", "1"}:
                self.remark(
                    given & is_yes, "read as 1 in the regression, and its other values as 0"
                )
            return np.where(self.has_value(MISSING), is_yes, np.nan)[self.codes]
        point, comma = self._readings()
        words = given & np.isnan(point) & np.isnan(comma)
        if words.any() or not given.any():
            is_words = 2 * self.people[words].sum() > self.people[given].sum()
            if or_groups and (is_words or self.heading.verbatim):
                return None
        if words.any():
            remedy = _NAME_MISSING + "; if the column holds groups, name it in {categorical}"
            raise self._refusal(int(words.argmax()), "is not a number", "number", remedy)
        point[~given] = comma[~given] = np.nan
        values = self._choose_reading(point, comma)
        if self.decimal != "comma" and (np.isnan(point) & ~np.isnan(comma)).any():
            remedy = "If such cells list several choices, name the column in {categorical}"
            self.remark((values == comma) & (point != comma), "read with a decimal comma", remedy)
        del point, comma  # They are the largest arrays, if nearly every number differs.
        self.has_value(MISSING)
        self._remark_on_codes(values)
        return values[self.codes]

    def amounts(self) -> Floats:
        """Read each entry as a number and as nothing else, with NaN for no value."""
        given = self.has_value(MISSING, quiet=True)
        point, comma = self._readings()
        if (words := given & np.isnan(point) & np.isnan(comma)).any():
            raise self._refusal(int(words.argmax()), "is not a number", "number", _NAME_MISSING)
        point[~given] = comma[~given] = np.nan
        values = self._choose_reading(point, comma)
        self._remark_on_codes(values)
        return values[self.codes]

    def _readings(self) -> Floats:
        """Read each text with a decimal point, and then each with a decimal comma."""
        both = chain.from_iterable(map(readings, self.texts))
        return np.fromiter(both, float, 2 * len(self.texts)).reshape(-1, 2).T

    def _choose_reading(self, point: Floats, comma: Floats) -> Floats:
        """Choose between the two readings of a cell such as 1,234 by the rest of its column."""
        needs_point = (~np.isnan(point) & np.isnan(comma)).any()
        needs_comma = (np.isnan(point) & ~np.isnan(comma)).any()
        unclear = ~np.isnan(point) & ~np.isnan(comma) & (point != comma)
        mark = self.decimal
        if mark is None and needs_point != needs_comma:
            mark = "point" if needs_point else "comma"
        # A point is a decimal point, unless the file shows signs of another convention.
        if self.delimiter != ";" and not needs_comma:
            unclear[unclear] = np.abs(point[unclear]) > np.abs(comma[unclear])
        if mark is None and unclear.any():
            text = int(unclear.argmax())
            message = f"could be {point[text]:g} or {comma[text]:g}"
            remedy = "Choose {decimal} point for the first, or {decimal} comma for the second"
            raise self._refusal(text, message, "decimal", remedy)
        preferred, other = (comma, point) if mark == "comma" else (point, comma)
        return np.where(np.isnan(preferred), other, preferred)

    def _remark_on_codes(self, values: Floats) -> None:
        """Point out a number such as -99 or 999 that lies far outside all the others."""
        if len(known := _ends(values)) < 3:
            return
        is_low, is_high = known[0] < 0 <= known[1], known[-1] > 2 * known[-2]
        for end in compress(known[[0, -1]].tolist(), [is_low, is_high]):
            if _LIKELY_CODE.fullmatch(code := f"{end:g}") and code not in self.not_missing:
                self.remark(values == end, "read as a number", _NAME_MISSING)


def _ends(values: Floats) -> Floats:
    """Return the two least and the two greatest of the distinct numbers, in order."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    next_low = values.min(where=values > low, initial=np.inf)
    next_high = values.max(where=values < high, initial=-np.inf)
    ends = np.array([low, next_low, next_high, high])
    return np.unique(ends[np.isfinite(ends)])


def is_yes_and_no(keys: Iterable[str]) -> bool:
    """Return whether these are words for yes and for no, and not groups such as F and N."""
    words = set[str]()
    for word in keys:
        if word not in YES and word not in NO:
            return False
        words.add(word)
    if not (words & YES and words & NO):
        return False
    is_pair = len(words) == 2 and all(len(word) > 1 or not word.isascii() for word in words)
    return is_pair or words <= _ENGLISH or words == {"t", "f"}
