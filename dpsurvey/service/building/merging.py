"""Joining two working copies that began as one, as when a draft is changed in two tabs."""

from collections.abc import Iterator
from itertools import count
from typing import Any, Literal

from dpsurvey.service.building.work import Work

Side = Literal["mine", "theirs"]
# These say only how a definition was spelt, so a difference in them is no change.
_SPELLING = ("names_section", "anchor", "given")
_REFERENCES = ("key", "question", "answers", "anchor", "publish")
_NAMES = {
    "slug": "the address",
    "levels": "the privacy levels and the budget",
    "design": "the design",
    "words": "a translation",
    "randomize_on": "where answers are randomized",
    "access": "who can answer",
    "sealed": "the seal",
    "minutes": "the time needed",
    "completion_url": "the completion link",
    "other_completions": "the completion codes for some answers",
    "publish": "the questions to publish",
}


def _identities(work: Work, by_text: bool) -> Iterator[tuple[tuple[str, ...], str]]:
    """Pair each key with what tells its part apart in a definition, which has no keys."""
    for part in work.parts():
        identity = (part.kind, part.id.strip(), part.text.strip() if by_text else "")
        yield identity, part.key
        yield from (((*identity, option.id), option.key) for option in part.options)


def _renamed(value: Any, keys: dict[str, str], is_reference: bool = False) -> Any:
    if isinstance(value, dict):
        return {name: _renamed(own, keys, name in _REFERENCES) for name, own in value.items()}
    if isinstance(value, list | tuple):
        return [_renamed(own, keys, is_reference) for own in value]
    return keys.get(value, value) if is_reference else value


def with_keys_of(work: Work, base: Work, mine: Work) -> Work:
    """Give parts the keys that they have in `base` or, if they are new there, in `mine`."""
    keys: dict[str, str] = {}
    taken: set[str] = set()
    for like, by_text in ((base, False), (mine, True)):
        pairs = set(_identities(like, by_text))
        wanted = dict(_identities(like, by_text))
        for identity, key in _identities(work, by_text):
            found = key if (identity, key) in pairs else wanted.get(identity)
            if found and key not in keys and found not in taken:
                taken.add(keys.setdefault(key, found))
    keys |= {key: f"{key}+" for key in taken - keys.keys()}
    return Work.model_validate(_renamed(work.model_dump(), keys))


def _meaning(value: Any) -> Any:
    if isinstance(value, dict):
        meant = {name: _meaning(own) for name, own in value.items() if name not in _SPELLING}
        return {name: own for name, own in meant.items() if own is not None} or None
    if isinstance(value, list):
        return list(map(_meaning, value)) or None
    return value.strip() or None if isinstance(value, str) else value


def _order(base: list[str], mine: list[str], theirs: list[str]) -> list[str]:
    """Take the order of the side that moved things, and fit in what only the other has."""
    has_moved = [key for key in mine if key in base] != [key for key in base if key in mine]
    order, other = (list(mine), theirs) if has_moved else (list(theirs), mine)
    for position, key in enumerate(other):
        if key not in order:
            place = order.index(other[position - 1]) + 1 if position else 0
            while order[place:] and order[place] not in base and order[place] not in other:
                place += 1
            order.insert(place, key)
    return order


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return f"“{value[:200]}”"
    return "deleted" if value is None else "changed"


class _Merger:
    def __init__(self, prefer: Side | None) -> None:
        self.prefer = prefer
        self.clashes: list[str] = []

    def _by_key(self, sides: list[list[dict[str, Any]]], name: str) -> list[Any]:
        base, mine, theirs = ({part["key"]: part for part in side} for side in sides)
        parts = []
        for key in _order(list(base), list(mine), list(theirs)):
            text = (base.get(key) or mine.get(key) or theirs[key]).get("text")
            own_name = _shown(text) if text else name
            parts.append(self.merged(base.get(key), mine.get(key), theirs.get(key), own_name))
        return [part for part in parts if part is not None]

    def merged(self, base: Any, mine: Any, theirs: Any, name: str = "") -> Any:
        if _meaning(theirs) in (_meaning(base), _meaning(mine)):
            return mine
        if _meaning(mine) == _meaning(base):
            return theirs
        if isinstance(mine, dict) and isinstance(theirs, dict):
            fields = {}
            for field in mine | theirs:
                sides = ((base or {}).get(field), mine.get(field), theirs.get(field))
                own_name = name or _NAMES.get(field, f"the {field.replace('_', ' ')}")
                is_spelling = field in _SPELLING
                fields[field] = sides[1] if is_spelling else self.merged(*sides, own_name)
            return {field: value for field, value in fields.items() if value is not None}
        lists = [base or [], mine, theirs]
        if all(isinstance(own, list) for own in lists) and all(
            isinstance(part, dict) and "key" in part for own in lists for part in own
        ):
            return self._by_key(lists, name)
        if self.prefer is None:
            name = name[:1].upper() + name[1:]
            self.clashes.append(f"{name}: {_shown(mine)} here, and {_shown(theirs)} elsewhere.")
        return theirs if self.prefer == "theirs" else mine


def _with_free_ids(fields: dict[str, Any], theirs: Work, base: Work) -> None:
    """Both sides may have given the next free id to something new. Theirs keeps it."""
    parts = [own for entry in fields["entries"] for own in (entry, *entry["rows"])]
    old = {part.key for side in (base, theirs) for part in side.parts()}
    used = {(part.kind, part.id) for part in theirs.parts()}
    for part in parts:
        if part["key"] not in old and (part["kind"], part["id"]) in used:
            ids, stem = {own["id"] for own in parts}, part["id"].rstrip("0123456789")
            part["id"] = next(name for n in count(1) if (name := f"{stem}{n}") not in ids)


def merged(base: Work, mine: Work, theirs: Work, prefer: Side | None) -> tuple[Work, list[str]]:
    """Keep the changes that each side has made to `base`. Return the result, and the clashes.

    Where both changed the same thing, `prefer` decides. Without it, that is listed as a clash.
    """
    theirs, merger = with_keys_of(theirs, base, mine), _Merger(prefer)
    fields = merger.merged(base.model_dump(), mine.model_dump(), theirs.model_dump())
    _with_free_ids(fields, theirs, base)
    return Work.model_validate(fields), list(dict.fromkeys(merger.clashes))
