"""Putting the unweighted figure beside each weighted one, in the charts for an uploaded file."""

from collections.abc import Sequence
from dataclasses import replace

from dpsurvey.analysis.tally import Estimate
from dpsurvey.datafiles.findings import YES, FileAnalysis
from dpsurvey.web.charts.layout import Chart
from dpsurvey.web.charts.numbers import written


def _unweighted(share: Estimate) -> str:
    return f"(unweighted: {written(share).lead})"


def _hinted(chart: Chart, hints: Sequence[str]) -> Chart:
    rows = [replace(row, hint=hint) for row, hint in zip(chart.rows, hints, strict=True)]
    return replace(chart, rows=rows)


def beside_unweighted(chart: Chart, result: FileAnalysis) -> Chart:
    """Add to a chart whose first row is everybody, and whose other rows are the subgroups."""
    if not result.summary.unweighted:
        return chart
    hints = [_unweighted(result.summary.unweighted.shares[YES])]
    table = result.groups and result.groups.breakdown
    if len(chart.rows) > 1 and table and table.unweighted:
        hints += [_unweighted(shares[YES]) for shares in table.unweighted.shares if shares]
    return _hinted(chart, hints)
