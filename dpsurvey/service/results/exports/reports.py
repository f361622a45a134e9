"""The stored reports themselves, streamed from one snapshot that holds up no writer."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from dpsurvey.errors import Conflict
from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.base import Frozen
from dpsurvey.model.responses import Report
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.access import log
from dpsurvey.service.results.exports import xlsx
from dpsurvey.service.results.exports.columns import Layout
from dpsurvey.service.results.exports.files import Chunks, Run, Table, in_chunks, write_csv
from dpsurvey.store import Store

_REMEMBERED = 1 << 13
Counted = Iterable[tuple[Report, int]]


class CountedReport(Frozen):
    level: str
    values: dict[str, Any]
    count: int


class Reports(Frozen):
    reports: list[CountedReport]


class Column(Frozen):
    column: str | None
    question: str | None
    text: str | None
    meaning: str


class Codebook(Frozen):
    """Its last entries have no column: they are notes on the whole table."""

    columns: list[Column]


def _json(survey: Survey, counted: Counted) -> Iterator[bytes]:
    questions = survey.questions
    places = [slice(items.start, items.stop) for items in survey.item_numbers.values()]

    @lru_cache(_REMEMBERED)
    def member(number: int, outcomes: tuple[int, ...]) -> str:
        value = json.dumps(questions[number].value(outcomes), separators=(",", ":"))
        return f'"{questions[number].id}":{value}'

    yield b'{"reports":['
    comma = ""
    for report, count in counted:
        values = ",".join([member(n, report.outcomes[place]) for n, place in enumerate(places)])
        level = survey.levels[report.level].id
        yield f'{comma}\n{{"level":"{level}","values":{{{values}}},"count":{count}}}'.encode()
        comma = ","
    yield b"\n]}\n"


def _rows(layout: Layout, levels: list[Run], counted: Counted) -> Iterator[tuple[list[Run], int]]:
    each = max(_REMEMBERED // len(layout.items), 16)
    runs: list[Callable[[int, int], Run]] = [lru_cache(each)(item.run) for item in layout.items]
    for report, count in counted:
        level = report.level
        own = [run(level, outcome) for run, outcome in zip(runs, report.outcomes, strict=True)]
        yield [levels[level], *own], count


def _check_xlsx(layout: Layout, levels: list[Run], people: int) -> None:
    possible = [
        # Of a plain number's many outcomes, those beside the bounds have the most digits.
        [
            columns.run(level, outcome)
            for level in range(len(levels))
            for outcome in (
                range(columns.item.outcomes)
                if columns.question.rows
                else (1, columns.item.answers - 2)
            )
        ]
        for columns in layout.items
    ]
    xlsx.check_size(people, [levels, *possible])


def _stream(store: Store, stored: StoredSurvey, kind: str) -> Chunks:
    survey = stored.survey
    layout, levels = Layout(survey), list[Run]((own.id, own.epsilon) for own in survey.levels)
    with store.read() as transaction:
        if kind == "xlsx":
            _check_xlsx(layout, levels, transaction.responses.count(stored.key))
        yield b""
        counted = transaction.responses.reports(stored.key)
        table = Table("Reports", layout.header, _rows(layout, levels, counted))
        if kind == "json":
            yield from in_chunks(_json(survey, counted))
        elif kind == "csv":
            yield from write_csv(table)
        else:
            yield from xlsx.write_xlsx([table, layout.codebook()])


def export(store: Store, stored: StoredSurvey, kind: str, actor: Actor = COMMAND_LINE) -> Chunks:
    """As `json`, `csv` or `xlsx`. Any refusal comes now, before the first byte is sent."""
    if stored.survey.sealed:
        raise Conflict.at("sealed", "the reports of a sealed survey cannot be exported")
    chunks = _stream(store, stored, kind)
    next(chunks)
    log.add_download(store, actor, "export reports", stored.survey.slug, by_token="get reports")
    return chunks


def codebook(store: Store, stored: StoredSurvey, kind: str, actor: Actor) -> Codebook | Chunks:
    log.add_download(store, actor, "export codebook", stored.survey.slug, by_token="get codebook")
    table = Layout(stored.survey).codebook()
    if kind != "json":
        return write_csv(table) if kind == "csv" else xlsx.write_xlsx([table])
    rows = (dict(zip(table.header, runs[0], strict=True)) for runs, _ in table.rows)
    return Codebook.parse({"columns": list(rows)})
