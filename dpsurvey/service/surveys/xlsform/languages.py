"""Working out which language each of a form's columns is in."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from babel import Locale

from dpsurvey.model.languages import (
    MAX_TRANSLATIONS,
    OWN_LANGUAGES,
    language_names,
    language_tag,
    native_name,
)
from dpsurvey.service.surveys.xlsform.changes import Changes, Kind
from dpsurvey.service.surveys.xlsform.sheets import Row, is_box_for_other

UNNAMED = "default"  # This is what pyxform calls the language of a column that names none.
# Loading a language's own name is slow, so only these are known by it.
_KNOWN_BY_OWN_NAME = (
    "am bn cs da de el fa fi ha he hi hu id it ja km ko ms my ne nl no pl ps pt ro ru rw so sv sw "
    "ta th tr uk ur vi yo zu"
)


def _bare(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(letter for letter in letters if letter.isalnum())


@cache
def _tags_by_name(is_native: bool) -> dict[str, str]:
    """Map names to tags. Native names take longer to load, so they are kept apart."""
    tags = list(language_names())
    if is_native:
        return {_bare(native_name(tag)): tag for tag in _KNOWN_BY_OWN_NAME.split()}
    names = {"farsi": "fa", "mandarin": "zh", "bengali": "bn", "dari": "fa-AF", "tagalog": "fil"}
    for own in reversed(OWN_LANGUAGES):
        known = Locale(own).languages
        names |= {_bare(known[tag]): tag for tag in tags if tag in known}
    return names


def tag_of(typed: str) -> str | None:
    """Read `French (fr)`, `French`, `Français` or `fr` as a language's tag."""
    name, _, code = (part.strip(" )") for part in typed.partition("("))
    if tag := language_tag(code):
        return tag
    found = _tags_by_name(False).get(_bare(name)) or language_tag(name)
    return language_tag(found or _tags_by_name(True).get(_bare(name), ""))


def by_column(cell: Any) -> dict[str, str]:
    """Map the language of each column, as its header spells it, to the text in it."""
    return cell if isinstance(cell, dict) else {UNNAMED: cell} if cell else {}


def _rows_in(row: Row) -> Iterator[Row]:
    for child in row.get("children", ()):
        if not is_box_for_other(child):
            yield child
        yield from _rows_in(child)


class Languages:
    """The survey's `first` language and its `further` ones."""

    def __init__(self, form: Row, changes: Changes) -> None:
        rows = list(_rows_in(form))
        options = [option for own in form.get("choices", {}).values() for option in own]
        labels = [by_column(row.get("label")) for row in rows]
        cells = [by_column(row.get(part)) for row in rows + options for part in ("label", "hint")]
        columns = dict.fromkeys(column for cell in labels + cells for column in cell)
        tags = {column: tag_of(column) for column in columns if column != UNNAMED}
        stated = form["settings"].get("default_language", "")
        self.first, self._source = self._choose_first(stated, tags, labels, changes)
        if self._source:
            tags[self._source] = self.first
        others = [tag for tag in dict.fromkeys(tags.values()) if tag and tag != self.first]
        self.further = others[:MAX_TRANSLATIONS]
        self._tags = {UNNAMED: self.first} | tags
        for column, tag in tags.items():
            if tag is None:
                changes.add(Kind.LANGUAGE, column)
            elif tag in others[MAX_TRANSLATIONS:]:
                changes.add(Kind.MORE_LANGUAGES, column)
        for cell in cells:
            kept = self.texts(cell).values()
            for column, text in cell.items():
                if self._tags[column] in (self.first, *self.further) and text not in kept:
                    changes.add(Kind.LANGUAGE, "the unnamed one" if column == UNNAMED else column)

    @staticmethod
    def _choose_first(
        stated: str, tags: dict[str, str | None], labels: list[dict[str, str]], changes: Changes
    ) -> tuple[str, str | None]:
        """Return the first language's tag, and the column to read for it if that has no tag."""
        named = [own for own in tags if _bare(stated) in (_bare(own), _bare(own.split("(")[0]))]
        if stated and named and (tag := tags[named[0]]):
            return tag, None
        is_unnamed = 2 * sum(UNNAMED in own for own in labels) >= sum(map(bool, labels)) or not tags
        tag = tag_of(stated) if stated else None
        if tag and (is_unnamed or tag in tags.values()):
            return tag, None
        if not is_unnamed and (tag := next(filter(None, tags.values()), None)):
            return tag, None
        source = None if is_unnamed else next(iter(named or tags))
        if tags or _bare(stated) not in ("", UNNAMED):
            changes.add(Kind.ENGLISH, source or stated or "the column label")
        return "en", source

    def texts(self, cell: Any) -> dict[str, str]:
        """Map each language to its text. The first one borrows another's if it has none."""
        found: dict[str, str] = {}
        columns = by_column(cell)
        for column in sorted(columns, key=lambda own: own == UNNAMED):
            if (tag := self._tags.get(column)) in (self.first, *self.further):
                found.setdefault(tag, columns[column])
        if columns and self.first not in found:
            found[self.first] = next(iter((found or columns).values()))
        return found
