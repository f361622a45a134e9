"""Estimates from a file of yes/no reports that were collected elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from dpsurvey.analysis.breakdown import MAX_SUBGROUPS
from dpsurvey.analysis.designs import BadParameter, Scheme, check_names, scheme_of
from dpsurvey.analysis.predictors import NoFit, Predictor
from dpsurvey.analysis.regression import Regression, fit_logistic
from dpsurvey.analysis.rows import Integers, Mask, Rows
from dpsurvey.analysis.summary import part_of_sample, summarise, summarise_subgroups
from dpsurvey.analysis.weighted import WeightedSample
from dpsurvey.datafiles.answers import read_reports
from dpsurvey.datafiles.bookkeeping import Bookkeeping
from dpsurvey.datafiles.column import Column
from dpsurvey.datafiles.findings import NO, YES, FileAnalysis, Subgroups, Weighting
from dpsurvey.datafiles.formats import ReadOptions, note, unreadable
from dpsurvey.datafiles.groups import read_groups
from dpsurvey.datafiles.names import Header
from dpsurvey.datafiles.numbers import small_number
from dpsurvey.datafiles.reader import Progress, open_file
from dpsurvey.datafiles.selection import Selection, keep
from dpsurvey.datafiles.terms import FileTerm
from dpsurvey.datafiles.text import quoted
from dpsurvey.datafiles.weights import read_weights, unchosen_weights
from dpsurvey.errors import InvalidInput


@dataclass(frozen=True)
class AnalysisRequest:
    """What to estimate from a file, in the text that the user typed.

    Each of `parameters` is a number, a fraction or a column's name; each `reference` is
    COLUMN=GROUP. With no design and no parameters, an export's ANSWER_a and ANSWER_b are used.
    """

    answer: str
    design: str | None = None
    parameters: Mapping[str, str] = field(default_factory=dict)
    by: str | None = None
    regress: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    reference: tuple[str, ...] = ()
    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)
    weight: str | None = None


def _answer(request: AnalysisRequest, header: Header) -> tuple[int, tuple[str, ...]]:
    """Return the place of the column of reports, and the cells that mean yes in it."""
    place = header.require(request.answer, "answer")
    if len(request.yes) == 1 and not request.no:
        # Kobo lists ticked choices with mere spaces between them, but gives each its own column.
        name = f"{header.headings[place].name}/{request.yes[0]}"
        if (own := header.find(name)) is not None:
            header.notes.append(note(f"The choice was read from its own column, {quoted(name)}"))
            return own, ()
    return place, request.yes


def _parameters(
    request: AnalysisRequest, header: Header, answer: str
) -> tuple[dict[str, float], dict[str, int]]:
    """Return the design's parameters that are numbers, and the places of those that are columns."""
    given = dict(request.parameters)
    exported = {"p_yes_if_yes": f"{answer}_a", "p_yes_if_no": f"{answer}_b"}
    if not given and request.design is None:
        if any(header.find(name) is None for name in exported.values()):
            remedy = "Name a design, or give {epsilon}, or give {p_yes_if_yes} and {p_yes_if_no}"
            raise InvalidInput.at(
                "design", "the file does not state its design", "no_design", remedy
            )
        given = exported
    check_names(request.design, list(given))
    numbers = {name: n for name, text in given.items() if (n := small_number(text)) is not None}
    places = {n: header.require(text, n) for n, text in given.items() if n not in numbers}
    if not places:
        # A wrong number is refused before a long file is read.
        scheme_of(request.design, numbers)
    return numbers, places


def _scheme(
    name: str | None, numbers: dict[str, float], columns: dict[str, Column], reports: Integers
) -> tuple[Scheme, Mask]:
    """Return the designs of the entries that have a report and a design, and a mask of those."""
    values = {parameter: column.small_numbers() for parameter, column in columns.items()}
    used = np.logical_and.reduce([reports >= 0, *(~np.isnan(v) for v in values.values())])
    try:
        return scheme_of(name, {**numbers, **{p: v[used] for p, v in values.items()}}), used
    except BadParameter as error:
        if error.index is None:
            raise
        problem = error.problems[0]
        column = columns.get(problem.field, next(iter(columns.values())))
        where = column.locate(int(np.flatnonzero(used)[error.index]))
        raise InvalidInput.at(problem.field, f"{where}: {problem.message}") from None


def _scheme_within(scheme: Scheme, kept: Mask) -> Scheme:
    return Scheme(scheme.a[kept], scheme.b[kept]) if scheme.a.ndim else scheme


def _unweighted_fit(rows: Rows, predictors: list[Predictor]) -> Regression | None:
    """Fit the regression to show beside a weighted one, which stands even if this has no fit."""
    try:
        return fit_logistic(rows, predictors, yes=YES, no=NO) if predictors else None
    except NoFit:
        return None


def _subgroups(column: Column, used: Mask, rows: Rows, sample: WeightedSample | None) -> Subgroups:
    labels, codes = read_groups(column)
    codes = codes if used.all() else codes[used]
    present = np.flatnonzero(np.bincount(codes[codes >= 0]))
    if not len(present):
        message = f"{column.named} has no value in any row that has a report"
        remedy = "If the file has several rows for each person, join them into one"
        raise InvalidInput.at("by", message, remedy=remedy)
    if len(present) > MAX_SUBGROUPS:
        message = (
            f"{column.named} has {len(present):,} different values; the limit is {MAX_SUBGROUPS}"
        )
        raise InvalidInput.at("by", message)
    numbers = np.full(len(labels) + 1, -1)  # The last is for the code -1.
    numbers[present] = np.arange(len(present))
    group = numbers[codes]
    return Subgroups(
        [labels[code] for code in present],
        round(float(rows.count[codes < 0].sum())),
        summarise_subgroups(rows, group, len(present), sample),
    )


def _references(
    request: AnalysisRequest, header: Header, predictors: list[int]
) -> dict[int, str | None]:
    """Map the place of each column that was said to hold groups to its reference group, if any."""
    if not all("=" in pair for pair in request.reference):
        raise InvalidInput.at("reference", "must be COLUMN=GROUP")
    named = dict(map(header.split, request.reference))
    references: dict[int, str | None] = {}
    for name in [*request.categorical, *named]:
        option = "reference" if name in named else "categorical"
        if (place := header.require(name, option)) not in predictors:
            message = f"{quoted(name)} is not a term of the regression"
            raise InvalidInput.at(option, message, remedy="Add it to {regress}")
        references[place] = named.get(name)
    return references


def analyse(
    stream: BinaryIO, request: AnalysisRequest, progress: Progress | None = None
) -> FileAnalysis:
    """Read the file and estimate what was asked. Raise `InvalidInput`, or its subclass `NoFit`."""
    with open_file(stream, request.reading, request.answer) as reader:
        header = reader.header
        answer, yes = _answer(request, header)
        numbers, places = _parameters(request, header, header.headings[answer].name)
        by = [] if request.by is None else [header.require(request.by, "by")]
        terms = [FileTerm.parse(text, header) for text in request.regress]
        predictors = [term.place for term in terms]
        references = _references(request, header, predictors)
        for option, chosen in (("by", by), ("regress", predictors)):
            if answer in chosen:
                raise InvalidInput.at(option, "the answer cannot be explained by itself")
        weight = [] if request.weight is None else [header.require(request.weight, "weight")]
        if answer in weight:
            raise InvalidInput.at("weight", "the answer cannot be its own weight")
        selection, bookkeeping = Selection(header, request.reading), Bookkeeping(header, answer)
        no_box = header.headings[answer].no_box
        wanted = [answer, *places.values(), *by, *predictors, *weight]
        wanted += [] if no_box is None else [no_box]
        unchosen = [] if weight else unchosen_weights(reader, wanted)
        dates = bookkeeping.dates - {*wanted, *selection.compared}
        read = reader.read([*wanted, *selection.places, *bookkeeping.places], progress, dates)

    everybody, read = read.people, selection.apply(read)
    filtered_out = everybody - read.people
    opposite = None if no_box is None else read.columns[no_box]
    said = read_reports(read.columns[answer], yes, request.no, opposite)
    reports = said.values
    if (reports >= 0).any() and not (asked := bookkeeping.asked(read, reports >= 0)).all():
        read, reports = keep(read, asked), reports[asked]
    columns, count = read.columns, read.columns[answer].count
    chances = {parameter: columns[place] for parameter, place in places.items()}
    scheme, used = _scheme(request.design, numbers, chances, reports)
    if not used.any():
        lacking = "a yes or a no" if (reports < 0).all() else "both a design and a report"
        raise unreadable(f"no row has {lacking} in {columns[answer].named}", "empty")
    missing, reported, sample = read.people - round(float(count[used].sum())), used, None
    if weight:
        weights = read_weights(columns[weight[0]], reported)
        used = weights > 0
        scheme = _scheme_within(scheme, used[reported])
        sample = part_of_sample(count[used], weights[used], missing + filtered_out)
    bookkeeping.remark(read, used)
    kept = slice(None) if used.all() else used  # A slice copies nothing.
    rows = Rows.of_scheme(reports[kept], scheme, count[kept])

    made = [term.predictor(columns[term.place], used, references) for term in terms]
    fit_weight = None if sample is None else sample.weight
    regression = fit_logistic(rows, made, yes=YES, no=NO, weight=fit_weight) if terms else None
    unweighted = _unweighted_fit(rows, made) if weight else None
    del made  # The subgroups need as much memory again.
    groups = _subgroups(columns[by[0]], used, rows, sample) if by else None
    weighting = None
    if weight:
        left_out = round(float(count[reported & ~used].sum()))
        weighting = Weighting(header.headings[weight[0]], left_out, unweighted)
    same = np.ptp(scheme.a) == np.ptp(scheme.b) == 0
    return FileAnalysis(
        answer=header.headings[answer],
        yes=said.yes,
        no=said.no,
        summary=summarise(rows, missing, sample),
        epsilon=scheme.epsilon,
        designs=len(rows.design.slope),
        pair=(float(scheme.a.flat[0]), float(scheme.b.flat[0])) if same else None,
        groups=groups,
        regression=regression,
        weighting=weighting,
        filtered_out=filtered_out if request.reading.where else None,
        empty_rows=read.empty_rows,
        notes=list(dict.fromkeys([*read.notes, *unchosen])),
    )
