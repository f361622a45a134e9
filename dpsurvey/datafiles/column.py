"""What a column's cells mean: yes or no, a number, or a group. Nothing unclear is guessed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.datafiles.formats import ReadOptions, unreadable
from dpsurvey.datafiles.numbers import FULL_WIDTH, readings, small_number
from dpsurvey.datafiles.text import fold, quoted
from dpsurvey.errors import InvalidInput

_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "#null!", ".", "\\n"}
_MISSING |= {"-", "--", "\u2013", "\u2014"}
# "None" means no value as a report or a chance. Elsewhere it may be a group, or a count of 0.
_NO_VALUE = {"none"}
_YES = {"1", "yes", "y", "true", "t", "ja", "oui", "sí", "si", "sì", "sim"}
_YES |= {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_NO = {"0", "no", "n", "false", "f", "nein", "nee", "non", "não"}
_NO |= {"falsch", "faux", "falso", "onwaar"}
_DECIMAL = re.compile(r"([+-]?\d+)[.,](\d+)")
_NAME_MISSING = "If it means no value, name it in {missing}"


def _key(text: str) -> str:
    """Return a key that is equal for two spellings of one value: Yes and yes, or 1 and 1,0."""
    if not text.isascii():
        text = text.translate(FULL_WIDTH)
    if number := _DECIMAL.fullmatch(text):
        return number[1] if number[2] in ("0", "00") else f"{number[1]}.{number[2]}"
    return text.casefold()


def _natural(label: str) -> list[tuple[int, float, str]]:
    """Return a key that sorts 2 before 10, and "Year 2" before "Year 10"."""
    parts = re.split(r"(^-?\d+(?:\.\d+)?|\d+)", label.casefold())
    return [(0, float(p), p) if i % 2 else (1, 0, p) for i, p in enumerate(parts) if p]


@dataclass(frozen=True)
class Column:
    """One column of a file. Rows that agree in all the columns read may share one entry.

    Entry i holds `texts[codes[i]]`, stands for `count[i]` rows, and first occurs on `rows[i]`.
    """

    name: str
    texts: list[str]
    codes: Integers
    count: Floats
    rows: Integers
    options: ReadOptions
    delimiter: str | None

    def locate(self, entry: int) -> str:
        return f"row {self.rows[entry]:,}, column {quoted(self.name)}"

    def _refusal(self, text: int, message: str, code: str, remedy: str) -> InvalidInput:
        """Make a refusal that points to the first row holding `texts[text]`."""
        where = self.locate(int((self.codes == text).argmax()))
        return unreadable(f"{where}: {quoted(self.texts[text])} {message}", code, remedy)

    @cached_property
    def _keys(self) -> list[str]:
        return [_key(text) for text in self.texts]

    def _has_value(self, also_missing: set[str], never_missing: Sequence[str] = ()) -> Mask:
        named = {_key(fold(word)) for word in self.options.missing}
        missing = (_MISSING | also_missing | named) - set(never_missing)
        return np.array([key not in missing for key in self._keys])

    def yes_no(self, yes: Sequence[str] = (), no: Sequence[str] = ()) -> Integers:
        """Read each entry as 1 for yes, 0 for no, or -1 for no value."""
        yeses, noes = ({_key(fold(word)) for word in side} for side in (yes, no))
        if yeses & noes:
            raise InvalidInput.at("no", "the same value cannot mean both yes and no")
        given = self._has_value(_NO_VALUE, [*yeses, *noes])
        present = set(compress(self._keys, given))
        others = present - yeses - noes
        # If the user named one side and just one other value occurs, that is the other side.
        if bool(yeses) != bool(noes) and len(others) == 1 and others != present:
            yeses, noes = yeses or others, noes or others
        meaning = dict.fromkeys(() if noes else _NO, 0) | dict.fromkeys(() if yeses else _YES, 1)
        meaning |= dict.fromkeys(yeses, 1) | dict.fromkeys(noes, 0)
        values = np.where(given, [meaning.get(key, -1) for key in self._keys], -1)
        if unknown := np.flatnonzero(given & (values < 0)).tolist():
            remedy = (
                "Say which is which: {yes} 1 {no} 2, or {yes} 2 {no} 1"
                if present <= {"1", "2"}
                else "Name the codes in {yes}, {no} and {missing}, or leave rows out with "
                "{first_row} or {last_row}"
            )
            raise self._refusal(unknown[0], "is neither yes nor no", "not_yes_no", remedy)
        return np.asarray(values[self.codes], dtype=np.intp)

    def small_numbers(self) -> Floats:
        """Read each entry as a chance or an epsilon, with NaN for no value."""
        values = np.full(len(self.texts), np.nan)
        for text in np.flatnonzero(self._has_value(_NO_VALUE)).tolist():
            if (value := small_number(self.texts[text])) is None:
                raise self._refusal(text, "is not a number", "number", _NAME_MISSING)
            values[text] = value
        return values[self.codes]

    def numbers(self, or_groups: bool) -> Floats | None:
        """Read numbers, or yes and no as 1 and 0. With `or_groups`, mostly words give None."""
        given = self._has_value(set())
        if set(compress(self._keys, given)) <= _YES | _NO:
            return np.where(given, [key in _YES for key in self._keys], np.nan)[self.codes]
        point, comma = np.array([readings(text) for text in self.texts]).T
        words = given & np.isnan(point) & np.isnan(comma)
        if words.any():
            rows = np.bincount(self.codes, self.count)
            if or_groups and rows[words].sum() > rows[given].sum() / 2:
                return None
            remedy = _NAME_MISSING + "; if the column holds groups, name it in {categorical}"
            raise self._refusal(int(words.argmax()), "is not a number", "number", remedy)
        point[~given] = comma[~given] = np.nan
        return self._choose_reading(point, comma)[self.codes]

    def _choose_reading(self, point: Floats, comma: Floats) -> Floats:
        """Choose between the two readings of a cell such as 1,234 by the rest of its column."""
        needs_point = (~np.isnan(point) & np.isnan(comma)).any()
        needs_comma = (np.isnan(point) & ~np.isnan(comma)).any()
        unclear = ~np.isnan(point + comma) & (point != comma)
        mark = self.options.decimal
        if mark is None and needs_point != needs_comma:
            mark = "point" if needs_point else "comma"
        # A point is a decimal point, unless the file shows signs of another convention.
        if self.delimiter != ";" and not needs_comma:
            unclear &= np.abs(point) > np.abs(comma)
        if mark is None and unclear.any():
            text = int(unclear.argmax())
            message = f"could be {point[text]:g} or {comma[text]:g}"
            remedy = "Choose {decimal} point for the first, or {decimal} comma for the second"
            raise self._refusal(text, message, "decimal", remedy)
        preferred, other = (comma, point) if mark == "comma" else (point, comma)
        return np.where(np.isnan(preferred), other, preferred)

    def groups(self) -> tuple[list[str], Integers]:
        """Return sorted labels, in their commonest spellings, and each entry's index or -1."""
        keys, given = self._keys, self._has_value(set())
        if set(compress(keys, given)) <= _YES | _NO:
            keys = [str(int(key in _YES)) for key in keys]
        spellings: dict[str, Counter[str]] = {}
        rows = np.bincount(self.codes, self.count).tolist()
        for text, key, seen in compress(zip(self.texts, keys, rows, strict=True), given):
            spelling = _key(text) if _DECIMAL.fullmatch(text) else text
            spellings.setdefault(key, Counter())[spelling] += int(seen)
        order = sorted(spellings, key=_natural)
        index = {key: code for code, key in enumerate(order)}
        codes = np.where(given, [index.get(key, -1) for key in keys], -1)
        labels = [spellings[key].most_common(1)[0][0] for key in order]
        return labels, np.asarray(codes[self.codes], dtype=np.intp)


def reference_group(labels: Sequence[str], name: str) -> int:
    for code, label in enumerate(labels):
        if _key(label) == _key(fold(name)):
            return code
    shown = ", ".join(map(quoted, labels[:12]))
    raise InvalidInput.at("reference", f"there is no group {quoted(name)}; there are {shown}")
