"""What a column's cells mean: yes or no, a number, or a group. Nothing unclear is guessed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.datafiles.numbers import FULL_WIDTH, readings, small_number
from dpsurvey.datafiles.source import ReadOptions, fold, quoted
from dpsurvey.datafiles.table import Column
from dpsurvey.errors import InvalidInput

_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "#null!", ".", "\\n"}
_MISSING |= {"-", "--", "\u2013", "\u2014"}
# A group may well be called "None", and so may a count of 0, but a report or a chance is not.
_NO_VALUE = {"none"}
_YES = {"1", "yes", "y", "true", "t", "ja", "oui", "sí", "si", "sì", "sim"}
_YES |= {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_NO = {"0", "no", "n", "false", "f", "nein", "nee", "non", "não"}
_NO |= {"falsch", "faux", "falso", "onwaar"}
_DECIMAL = re.compile(r"([+-]?\d+)[.,](\d+)")


def _key(text: str) -> str:
    """Equal for two spellings of one value, such as Yes and yes, or 1 and 1,0."""
    if not text.isascii():
        text = text.translate(FULL_WIDTH)
    if number := _DECIMAL.fullmatch(text):
        return number[1] if number[2] in ("0", "00") else f"{number[1]}.{number[2]}"
    return text.casefold()


def _natural(label: str) -> list[tuple[int, float, str]]:
    """Sorts 2 before 10, and "Year 2" before "Year 10"."""
    parts = re.split(r"(^-?\d+(?:\.\d+)?|\d+)", label.casefold())
    return [(0, float(p), p) if i % 2 else (1, 0, p) for i, p in enumerate(parts) if p]


@dataclass(frozen=True)
class Cells:
    """One column, read under the file's options. Each result has one value for each entry."""

    column: Column
    options: ReadOptions
    delimiter: str | None

    def _keys(self) -> list[str]:
        return [_key(text) for text in self.column.texts]

    def _missing(self, keys: list[str], also: set[str], but: Sequence[str] = ()) -> Mask:
        words = (_MISSING | also | {_key(fold(word)) for word in self.options.missing}) - set(but)
        return np.array([key in words for key in keys])

    def yes_no(self, yes: Sequence[str] = (), no: Sequence[str] = ()) -> Integers:
        """1, 0, or -1 for missing. If only one side is named, a lone other value is the other."""
        yeses, noes = ({_key(fold(word)) for word in side} for side in (yes, no))
        if yeses & noes:
            raise InvalidInput.at("no", "the same value cannot mean both yes and no")
        keys = self._keys()
        missing = self._missing(keys, _NO_VALUE, [*yeses, *noes])
        present = {key for key, absent in zip(keys, missing, strict=True) if not absent}
        others = present - yeses - noes
        if bool(yeses) != bool(noes) and len(others) == 1 and others != present:
            yeses, noes = yeses or others, noes or others
        meaning = dict.fromkeys(() if noes else _NO, 0) | dict.fromkeys(() if yeses else _YES, 1)
        meaning |= dict.fromkeys(yeses, 1) | dict.fromkeys(noes, 0)
        for text, key in enumerate(keys):
            if not missing[text] and key not in meaning:
                advice = (
                    "Say which is which: --yes 1 --no 2, or --yes 2 --no 1"
                    if present <= {"1", "2"}
                    else "Name the codes with --yes, --no and --missing, or leave rows out with "
                    "--first-row or --last-row"
                )
                raise self.column.refusal(text, f"is neither yes nor no. {advice}", "not_yes_no")
        values = np.where(missing, -1, [meaning.get(key, -1) for key in keys])
        return np.asarray(values[self.column.codes], dtype=np.intp)

    def small_numbers(self) -> Floats:
        """Chances or epsilons; NaN is missing."""
        values = np.full(len(self.column.texts), np.nan)
        for text in np.flatnonzero(~self._missing(self._keys(), _NO_VALUE)).tolist():
            if (value := small_number(self.column.texts[text])) is None:
                raise self.column.refusal(
                    text, "is not a number. If it means no value, name it with --missing", "number"
                )
            values[text] = value
        return values[self.column.codes]

    def numbers(self, count: Floats, or_groups: bool) -> Floats | None:
        """Numbers, or yes and no as 1 and 0. With `or_groups`, None if most cells are words."""
        keys = self._keys()
        given = ~self._missing(keys, set())
        present = {key for key, there in zip(keys, given, strict=True) if there}
        if present <= _YES | _NO:
            return np.where(given, [key in _YES for key in keys], np.nan)[self.column.codes]
        point, comma = np.array([readings(text) for text in self.column.texts]).T
        words = given & np.isnan(point) & np.isnan(comma)
        if words.any():
            rows = np.bincount(self.column.codes, count)
            if or_groups and rows[words].sum() > rows[given].sum() / 2:
                return None
            raise self.column.refusal(
                int(words.argmax()),
                "is not a number. If it means no value, name it with --missing; if the column "
                "holds groups, name the column with --categorical",
                "number",
            )
        point[~given] = comma[~given] = np.nan
        return self._settle(point, comma)[self.column.codes]

    def _settle(self, point: Floats, comma: Floats) -> Floats:
        """Choose between the two readings of a cell such as 1,234 by the rest of its column."""
        only_point, only_comma = (
            ~np.isnan(point) & np.isnan(comma),
            np.isnan(point) & ~np.isnan(comma),
        )
        unclear = ~np.isnan(point + comma) & (point != comma)
        mark = self.options.decimal
        if mark is None and only_point.any() != only_comma.any():
            mark = "point" if only_point.any() else "comma"
        if mark is None:
            # A point is a decimal point, unless the file shows signs of another convention.
            if self.delimiter != ";" and not only_comma.any():
                unclear &= np.abs(point) > np.abs(comma)
            if unclear.any():
                text = int(unclear.argmax())
                raise self.column.refusal(
                    text,
                    f"could be {point[text]:g} or {comma[text]:g}. Give --decimal point for the "
                    "first, or --decimal comma for the second",
                    "decimal",
                )
        preferred, other = (comma, point) if mark == "comma" else (point, comma)
        return np.where(np.isnan(preferred), other, preferred)

    def groups(self, count: Floats) -> tuple[list[str], Integers]:
        """Sorted labels, each in its commonest spelling, and each entry's index or -1."""
        keys = self._keys()
        missing = self._missing(keys, set())
        if {key for key, absent in zip(keys, missing, strict=True) if not absent} <= _YES | _NO:
            keys = [str(int(key in _YES)) for key in keys]
        spellings: dict[str, Counter[str]] = {}
        rows = np.bincount(self.column.codes, count).tolist()
        for text, key, absent, seen in zip(self.column.texts, keys, missing, rows, strict=True):
            if not absent:
                spelling = _key(text) if _DECIMAL.fullmatch(text) else text
                spellings.setdefault(key, Counter())[spelling] += int(seen)
        order = sorted(spellings, key=_natural)
        index = {key: code for code, key in enumerate(order)}
        codes = np.where(missing, -1, [index.get(key, -1) for key in keys])
        labels = [spellings[key].most_common(1)[0][0] for key in order]
        return labels, np.asarray(codes[self.column.codes], dtype=np.intp)


def group_named(labels: Sequence[str], name: str, field: str) -> int:
    for code, label in enumerate(labels):
        if _key(label) == _key(fold(name)):
            return code
    shown = ", ".join(map(quoted, labels[:12]))
    raise InvalidInput.at(field, f"there is no group {quoted(name)}; there are {shown}")
