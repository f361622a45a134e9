"""Estimates from a file of yes/no reports that were collected elsewhere."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, BinaryIO

import numpy as np

from dpsurvey.analysis.breakdown import MOST_GROUPS, Breakdown, break_down
from dpsurvey.analysis.designs import BadParameter, Scheme, check_names, scheme_of
from dpsurvey.analysis.regression import Regression, fit_logistic
from dpsurvey.analysis.rows import Integers, Mask, Rows
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.summary import Summary
from dpsurvey.analysis.tally import Estimate, Floats
from dpsurvey.datafiles.cells import Cells
from dpsurvey.datafiles.numbers import small_number
from dpsurvey.datafiles.source import Progress, ReadOptions, quoted, unreadable
from dpsurvey.datafiles.table import TableReader, open_table
from dpsurvey.datafiles.terms import FileTerm
from dpsurvey.errors import InvalidInput

# Places in every list of shares that this module returns.
NO, YES = 0, 1


@dataclass(frozen=True)
class Request:
    """What to estimate. Each of `parameters` is a number, a fraction or a column's name.

    With no design and no parameters, the columns ANSWER_a and ANSWER_b of an export are used.
    """

    answer: str
    design: str | None = None
    parameters: Mapping[str, str] = field(default_factory=dict)
    by: str | None = None
    regress: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    references: Mapping[str, str] = field(default_factory=dict)
    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)


@dataclass(frozen=True)
class Groups:
    """`missing` counts the reports that have no group."""

    labels: list[str]
    missing: int
    breakdown: Breakdown


@dataclass(frozen=True)
class FileAnalysis:
    """`designs` counts the distinct pairs (a, b); `pair` is given when there is just one."""

    summary: Summary
    epsilon: float | None
    designs: int
    pair: tuple[float, float] | None
    groups: Groups | None
    regression: Regression | None
    empty_rows: int
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        """The results alone, which are the same however the file was saved."""
        found: dict[str, Any] = {
            "responses": self.summary.responses,
            "missing": self.summary.missing,
            "epsilon": self.epsilon,
            "shares": _shares_json(self.summary.shares),
            "pooled": _shares_json(self.summary.pooled),
            "levels_agree_p": self.summary.levels_agree_p,
        }
        if self.groups:
            labels, table = self.groups.labels, self.groups.breakdown
            found["by"] = [
                {"value": label, "responses": people, "shares": shares and _shares_json(shares)}
                for label, people, shares in zip(labels, table.responses, table.shares, strict=True)
            ]
            found["by_missing"] = self.groups.missing
            found["differences"] = [
                {"first": labels[d.first], "second": labels[d.second]}
                | asdict(d.difference)
                | {"p": d.p}
                for d in table.differences
            ]
        if fit := self.regression:
            found["regression"] = asdict(fit) | {"terms": [term.as_json() for term in fit.terms]}
        return found


def _shares_json(shares: list[Estimate]) -> list[dict[str, Any]]:
    return [{"value": "yes"} | asdict(shares[YES]), {"value": "no"} | asdict(shares[NO])]


def _parameters(request: Request, reader: TableReader) -> tuple[dict[str, float], dict[str, int]]:
    """The design's parameters that are numbers, and the places of those that are columns."""
    given = dict(request.parameters)
    exported = {"p_yes_if_yes": f"{request.answer}_a", "p_yes_if_no": f"{request.answer}_b"}
    if not given and request.design is None:
        if any(reader.find(name) is None for name in exported.values()):
            raise InvalidInput.at(
                "design",
                "say how the answers were randomized, with --design NAME, with --epsilon, or "
                "with --p-yes-if-yes and --p-yes-if-no",
            )
        given = exported
    check_names(request.design, list(given))
    numbers = {name: n for name, text in given.items() if (n := small_number(text)) is not None}
    places = {n: reader.require(text, n) for n, text in given.items() if n not in numbers}
    if not places:
        # A wrong number is refused before a long file is read.
        scheme_of(request.design, numbers)
    return numbers, places


def _scheme(
    name: str | None, numbers: dict[str, float], columns: dict[str, Cells], reports: Integers
) -> tuple[Scheme, Mask]:
    """The design of the entries that have both a report and a design, and which those are."""
    values = {parameter: cells.small_numbers() for parameter, cells in columns.items()}
    used = np.logical_and.reduce([reports >= 0, *(~np.isnan(v) for v in values.values())])
    try:
        return scheme_of(name, {**numbers, **{p: v[used] for p, v in values.items()}}), used
    except BadParameter as error:
        if error.index is None:
            raise
        problem = error.problems[0]
        column = columns.get(problem.field, next(iter(columns.values()))).column
        place = column.place(int(np.flatnonzero(used)[error.index]))
        raise InvalidInput.at(problem.field, f"{place}: {problem.message}") from None


def _groups(cells: Cells, count: Floats, used: Mask, rows: Rows) -> Groups:
    labels, codes = cells.groups(count)
    codes = codes[used]
    present = np.unique(codes[codes >= 0])
    column = f"column {quoted(cells.column.name)}"
    if not len(present):
        raise InvalidInput.at("by", f"{column} is empty in every row that has a report")
    if len(present) > MOST_GROUPS:
        raise InvalidInput.at(
            "by", f"{column} has {len(present):,} different values; the limit is {MOST_GROUPS}"
        )
    group = np.where(codes < 0, -1, np.searchsorted(present, codes))
    return Groups(
        [labels[code] for code in present],
        round(float(rows.count[codes < 0].sum())),
        break_down(rows.tallies(group, len(present)), yes=YES),
    )


def _categorical(
    request: Request, reader: TableReader, terms: list[FileTerm]
) -> dict[int, str | None]:
    """The places of the columns that were declared to hold groups, with their references."""
    found: dict[int, str | None] = {}
    declared = {"categorical": dict.fromkeys(request.categorical), "reference": request.references}
    for option, references in declared.items():
        for name, reference in references.items():
            place = reader.require(name, option)
            if place not in {term.place for term in terms}:
                raise InvalidInput.at(option, f"{quoted(name)} is not among the --regress terms")
            found[place] = reference
    return found


def column_names(stream: BinaryIO, reading: ReadOptions, answer: str | None = None) -> list[str]:
    """The file's header, without reading its rows."""
    with open_table(stream, reading, answer) as reader:
        return list(dict.fromkeys(filter(None, reader.header)))


def analyse(stream: BinaryIO, request: Request, progress: Progress | None = None) -> FileAnalysis:
    """Read the file once and estimate. Raises `InvalidInput`, or its subclass `NoFit`."""
    with open_table(stream, request.reading, request.answer) as reader:
        answer = reader.require(request.answer, "answer")
        numbers, places = _parameters(request, reader)
        by = [] if request.by is None else [reader.require(request.by, "by")]
        terms = [FileTerm.parse(text, reader) for text in request.regress]
        categorical = _categorical(request, reader, terms)
        predictors = [term.place for term in terms]
        for option, chosen in (("by", by), ("regress", predictors)):
            if answer in chosen:
                raise InvalidInput.at(option, "the answer cannot be explained by itself")
        table = reader.read([answer, *places.values(), *by, *predictors], progress)
    cells = {p: Cells(c, request.reading, reader.delimiter) for p, c in table.columns.items()}

    reports = cells[answer].yes_no(request.yes, request.no)
    columns = {parameter: cells[place] for parameter, place in places.items()}
    scheme, used = _scheme(request.design, numbers, columns, reports)
    if not used.any():
        lacking = "a yes or a no" if (reports < 0).all() else "both a design and a report"
        raise unreadable(f"no row has {lacking} in column {quoted(request.answer)}", "empty")
    rows = Rows.of_scheme(reports[used], scheme, table.count[used])
    tally, missing = rows.tally(), round(float(table.count[~used].sum())) + table.unanswered

    regression = None
    if terms:
        made = [
            term.predictor(cells[p], table.count, used, p in categorical, categorical.get(p))
            for term, p in zip(terms, predictors, strict=True)
        ]
        regression = fit_logistic(rows, made, yes=YES, no=NO)
    same = np.ptp(scheme.a) == np.ptp(scheme.b) == 0
    return FileAnalysis(
        summary=Summary(tally.people, missing, estimate_shares(tally), tally),
        epsilon=scheme.epsilon,
        designs=len(tally.counts),
        pair=(float(scheme.a.flat[0]), float(scheme.b.flat[0])) if same else None,
        groups=_groups(cells[by[0]], table.count, used, rows) if by else None,
        regression=regression,
        empty_rows=table.empty_rows,
        notes=table.notes,
    )
