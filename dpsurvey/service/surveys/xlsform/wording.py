"""Turning a form's labels and names into text and ids that a definition allows."""

import html
import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from typing import Any

from markdown_it import MarkdownIt

from dpsurvey.service.surveys.xlsform.changes import Changes, Kind
from dpsurvey.service.surveys.xlsform.languages import Languages

# A text in each language that has it. The first language is always there, unless all are missing.
Texts = dict[str, str]
LINE, PROMPT, PARAGRAPHS = 300, 2000, 10_000

_REFERENCE = re.compile(r"\$\{[^${}]*\}")
_BREAK = re.compile(r"</?(br|p|div|li|tr|h[1-6])(?=[\s/>])[^<>]*>", re.IGNORECASE)
# Only these are tags, so that "<18" and "<name of school>" stay as they are.
_TAG = re.compile(
    r"</?(a|b|big|center|em|font|hr|i|img|ol|s|script|small|span|strong|style|sub|sup|table|td|th"
    r"|u|ul)(\s[^<>=]*=[^<>]*|\s*/?)>",
    re.IGNORECASE,
)
_LINK = re.compile(
    r"""<a\s[^<>]{0,200}?href=["']([^"'<>]*)["'][^<>]{0,200}>([^<>]*)</a>""", re.IGNORECASE
)
_ENTITY = re.compile(r"&#?\w{1,10};")
_HEADING = re.compile(r"^(#{2,6} *|# +(?![a-z]))", re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_EMPHASIS = MarkdownIt("zero").enable(["emphasis", "escape"])


def _without_html(text: str) -> str:
    text = _TAG.sub("", _BREAK.sub("\n", _LINK.sub(r"\2 (\1)", text)))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _without_markdown(text: str) -> str:
    if not re.search(r"[*_#\\]", text):
        return text
    (line,) = _EMPHASIS.parseInline(_HEADING.sub("", text))
    return "".join(token.content for token in line.children or ())


class Wording:
    def __init__(self, languages: Languages, changes: Changes) -> None:
        self.languages, self.first, self.changes = languages, languages.first, changes

    def texts(self, cell: Any, name: str, longest: int, is_markdown: bool = False) -> Texts:
        """Return a cell's text in each language. `name` is what the account calls its row."""
        found = {}
        for tag, typed in self.languages.texts(cell).items():
            if (whole := _REFERENCE.sub("[…]", typed)) != typed:
                self.changes.add(Kind.REFERENCE, name)
            text = _without_html(whole)
            if (text := text if is_markdown else _without_markdown(text)) != whole:
                self.changes.add(Kind.FORMATTING, name)
            if text := _CONTROL.sub(" ", text.replace("\r\n", "\n")).strip():
                found[tag] = " ".join(text.split()) if longest == LINE else text
        if found:
            found.setdefault(self.first, next(iter(found.values())))
        return self.joined([found], "", name, longest)

    def joined(self, parts: Iterable[Texts], between: str, name: str, longest: int) -> Texts:
        """Join texts in each language, using the first language where a part lacks another."""
        parts, found = [part for part in parts if part], {}
        for tag in (self.first, *self.languages.further):
            if any(tag in part for part in parts):
                text = between.join(part.get(tag, part[self.first]) for part in parts)
                if len(text) > longest:
                    self.changes.add(Kind.SHORTENED, name)
                    text = text[: longest - 1] + "…"
                found[tag] = text
        return found

    def fields(self, **texts: dict[str, Any]) -> dict[str, Any]:
        """Return these fields as part of a definition: the first language, and `translations`."""
        further = {
            tag: words
            for tag in self.languages.further
            if (words := {field: own[tag] for field, own in texts.items() if tag in own})
        }
        first = {field: own[self.first] for field, own in texts.items() if self.first in own}
        return first | ({"translations": further} if further else {})


def identifier(name: str) -> str:
    letters = (own for own in unicodedata.normalize("NFKD", name) if not unicodedata.combining(own))
    return re.sub(r"^-|[^A-Za-z0-9_-]", "_", "".join(letters))[:64]


class Ids:
    """Gives out ids that are all different. A name that is a valid id keeps it."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._reserved, self._given = set(names), set[str]()

    def new(self, name: str) -> str:
        stem = identifier(name)
        stem = stem if stem.strip("_") or stem == name else "q"
        for number in count(1):
            own = f"{stem[:58]}_{number}" if number > 1 else stem
            if own not in self._given and (own == name or own not in self._reserved):
                break
        self._given.add(own)
        return own
