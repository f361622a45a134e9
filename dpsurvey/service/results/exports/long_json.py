"""Writing estimates as JSON a piece at a time, since all of them may not fit in memory."""

import json
import zlib
from collections.abc import Iterator

from dpsurvey.model.base import Frozen
from dpsurvey.model.estimates import Estimates
from dpsurvey.service.results.estimate import QuestionInTurn


def _compact(model: Frozen) -> bytes:
    values = model.model_dump(mode="json", exclude_unset=True)
    return json.dumps(values, separators=(",", ":")).encode()


def _member(own: QuestionInTurn) -> Iterator[bytes]:
    yield b'"%s":%s' % (own.question.id.encode(), _compact(own.unsplit).removesuffix(b"}"))
    if own.subgroups is not None:
        yield b',"by":['
        for number, subgroup in enumerate(own.subgroups):
            yield b"," * bool(number) + _compact(subgroup)
        yield b"]"
    yield b"}"


class EstimatesJson:
    """The pieces of the text. The questions' are held compressed until they are sent."""

    def __init__(self) -> None:
        self._members: list[bytes] = []
        self._start = self._end = b""
        self.length = 0

    def add(self, own: QuestionInTurn) -> None:
        member = b"," * bool(self._members) + b"".join(_member(own))
        self._members.append(zlib.compress(member, 1))
        self.length += len(member)

    def finish(self, frame: Estimates) -> None:
        """Put around the questions the other fields of `frame`, which has no questions itself."""
        start, brace, end = _compact(frame).partition(b'"questions":{')
        self._start, self._end = start + brace, end + b"\n"
        self.length += len(self._start) + len(self._end)

    def __iter__(self) -> Iterator[bytes]:
        yield self._start
        yield from map(zlib.decompress, self._members)
        yield self._end
