"""Exporting the stored reports, streamed from one snapshot that holds up no writer."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from pydantic import Field

from dpsurvey.errors import Conflict
from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.base import Frozen
from dpsurvey.model.responses import Report
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.access import log
from dpsurvey.service.results import weighting
from dpsurvey.service.results.exports import tables, xlsx
from dpsurvey.service.results.exports.columns import ItemColumns, ReportColumns
from dpsurvey.service.results.exports.tables import CellRun, Chunks, CountedRows, ExportTable
from dpsurvey.service.results.weighting import ReportWeight
from dpsurvey.store import Store

_REMEMBERED = 1 << 13
Counted = Iterable[tuple[Report, int]]


class CountedReport(Frozen):
    level: str
    values: dict[str, Any]
    count: int
    weight: float | None = Field(
        default=None, description="Given if the survey has weights or leaves people out."
    )


class Reports(Frozen):
    reports: list[CountedReport]


class Column(Frozen):
    column: str | None
    question: str | None
    text: str | None
    meaning: str


class Codebook(Frozen):
    """The meaning of each column. The last entries have no column, and are notes on the table."""

    columns: list[Column]


def _json(survey: Survey, counted: Counted, weight: ReportWeight | None) -> Iterator[bytes]:
    questions = survey.stored_questions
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
        rest = f'"count":{count}' + (f',"weight":{json.dumps(weight(report))}' if weight else "")
        yield f'{comma}\n{{"level":"{level}","values":{{{values}}},{rest}}}'.encode()
        comma = ","
    yield b"\n]}\n"


def _rows(
    columns: ReportColumns, levels: list[CellRun], counted: Counted, weight: ReportWeight | None
) -> CountedRows:
    each = max(_REMEMBERED // len(columns.items), 16)
    runs = [lru_cache(each)(item.cells) for item in columns.items]
    for report, count in counted:
        level = report.level
        own = [run(level, outcome) for run, outcome in zip(runs, report.outcomes, strict=True)]
        yield [levels[level], *own, *([(weight(report),)] if weight else ())], count


def _longest_run(columns: ItemColumns, levels: int) -> CellRun:
    """Find an item's longest run. Each cell depends on the level or on the outcome, never both."""
    item = columns.item
    # A plain number has too many outcomes, so take two with the most digits.
    outcomes = range(item.outcomes) if columns.question.rows else (1, item.answers - 2)
    level = max(range(levels), key=lambda own: xlsx.size_of(columns.cells(own, outcomes[0])))
    return max((columns.cells(level, outcome) for outcome in outcomes), key=xlsx.size_of)


def _stream(store: Store, stored: StoredSurvey, kind: str) -> Chunks:
    survey, columns = stored.survey, ReportColumns(stored)
    levels = list[CellRun]((own.id, own.epsilon) for own in survey.levels)
    with store.read() as transaction:
        if kind == "xlsx":
            runs = [_longest_run(item, len(levels)) for item in columns.items]
            runs += [(1 / 3,)] * columns.has_weight
            runs.append(max(levels, key=xlsx.size_of))
            xlsx.check_size(transaction.responses.count(stored.key), runs)
        yield b""  # `export` runs this far, so that a refusal comes before the reply starts.
        weight = weighting.of_reports(transaction, stored) if columns.has_weight else None
        counted = transaction.responses.reports(stored.key)
        table = ExportTable("Reports", columns.header, _rows(columns, levels, counted, weight))
        if kind == "json":
            yield from tables.in_chunks(_json(survey, counted, weight))
        elif kind == "csv":
            yield from tables.write_csv(table)
        else:
            yield from xlsx.write_xlsx([table, xlsx.fitted(columns.codebook())])


def export(store: Store, stored: StoredSurvey, kind: str, actor: Actor = COMMAND_LINE) -> Chunks:
    """Stream the reports as `json`, `csv` or `xlsx`. Any refusal comes before the first byte."""
    if stored.survey.sealed:
        raise Conflict.at("sealed", "the reports of a sealed survey cannot be exported")
    chunks = _stream(store, stored, kind)
    next(chunks)
    log.add_download(store, actor, "export reports", stored, by_token="get reports")
    return chunks


def codebook(store: Store, stored: StoredSurvey, kind: str, actor: Actor) -> Codebook | Chunks:
    log.add_download(store, actor, "export codebook", stored, by_token="get codebook")
    table = ReportColumns(stored).codebook()
    if kind != "json":
        return tables.write_csv(table) if kind == "csv" else xlsx.write_xlsx([xlsx.fitted(table)])
    rows = (dict(zip(table.header, runs[0], strict=True)) for runs, _ in table.rows)
    return Codebook.parse({"columns": list(rows)})
