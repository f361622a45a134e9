"""Cutting a page that would be too long into parts, of which `part` in the address picks one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlencode

from flask import request

from dpsurvey.errors import NotFound

# The results on one page may take this much. With the frame around them, that is under 2 MB.
PART_BYTES = 1_400_000

Piece = TypeVar("Piece")


def cut(pieces: Iterable[tuple[Piece, int]]) -> list[list[Piece]]:
    """Put pieces, each given with its size, into parts in their order. There is at least one."""
    parts: list[list[Piece]] = [[]]
    used = 0
    for piece, size in pieces:
        if parts[-1] and used + size > PART_BYTES:
            parts.append([])
            used = 0
        parts[-1].append(piece)
        used += size
    return parts


def ranges(sizes: Sequence[int]) -> list[range]:
    """Do as `cut` does for pieces that are known by their places."""
    return [range(own[0], own[-1] + 1) if own else range(0) for own in cut(enumerate(sizes))]


def asked_part() -> int:
    return request.args.get("part", 1, type=int)


def check_part(number: int, parts: int) -> int:
    if not 1 <= number <= parts:
        raise NotFound("this page has no such part")
    return number


@dataclass(frozen=True)
class Paging:
    """Which of a page's parts is shown. `query` is the rest of their addresses."""

    number: int
    contents: Sequence[str]  # what each part has, in a few words
    query: Sequence[tuple[str, str]]

    @classmethod
    def of_request(cls, contents: Sequence[str]) -> "Paging":
        query = [own for own in request.args.items(multi=True) if own[0] not in ("part", "chart")]
        return cls(check_part(asked_part(), len(contents)), contents, query)

    def address(self, number: int, anchor: str = "") -> str:
        """Return the address of a part, or of a place in one."""
        place = f"#{anchor}" if anchor else ""
        if anchor and number == self.number:
            return place
        return f"?{urlencode([*self.query, ('part', number)])}{place}"
