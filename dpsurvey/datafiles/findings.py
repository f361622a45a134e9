"""What the analysis of a file found, and its JSON."""

from dataclasses import asdict, dataclass
from typing import Any

from dpsurvey.analysis.breakdown import Breakdown
from dpsurvey.analysis.regression import Regression
from dpsurvey.analysis.summary import SubgroupSummary, Summary
from dpsurvey.analysis.tally import Estimate
from dpsurvey.datafiles.formats import Heading
from dpsurvey.errors import Problem
from dpsurvey.model import wording

# The positions of no and yes in every list of shares that an analysis has.
NO, YES = 0, 1


@dataclass(frozen=True)
class Subgroups:
    """The estimates for each subgroup. `missing` counts the reports that are in none."""

    labels: list[str]
    missing: int
    breakdown: SubgroupSummary


@dataclass(frozen=True)
class Weighting:
    """The column of weights, and the number of reports that were left out for having none.

    `unweighted_fit` is the regression without the weights, if one was asked for and has a fit.
    """

    heading: Heading
    missing: int
    unweighted_fit: Regression | None


@dataclass(frozen=True)
class FileAnalysis:
    """A file's results. `designs` counts its distinct pairs (a, b); a lone one is in `pair`.

    `answer` is the heading of the column of reports; `yes` and `no` list the cells read as those.
    `filtered_out` counts the rows that failed a condition, and is None if there was no condition.
    """

    answer: Heading
    yes: str
    no: str
    summary: Summary
    epsilon: float | None
    designs: int
    pair: tuple[float, float] | None
    groups: Subgroups | None
    regression: Regression | None
    weighting: Weighting | None
    filtered_out: int | None
    empty_rows: int
    notes: list[Problem]

    def as_json(self) -> dict[str, Any]:
        """Return the results alone, which are the same however the file was saved."""
        summary, table = self.summary, self.groups.breakdown if self.groups else None
        found: dict[str, Any] = {"responses": summary.responses, "missing": summary.missing}
        if self.filtered_out is not None:
            found["filtered_out"] = self.filtered_out
        found["epsilon"] = self.epsilon
        found |= self._estimates_json(summary, table, self.regression)
        if self.weighting and summary.unweighted:
            found["weight_missing"] = self.weighting.missing
            found |= _cost_json(summary.responses, summary.design_effect)
            effects = table.design_effect if table else []
            for subgroup, effect in zip(found.get("by", []), effects, strict=True):
                subgroup.update(_cost_json(subgroup["responses"], effect))
            found["unweighted"] = self._estimates_json(
                summary.unweighted,
                table.unweighted if table else None,
                self.weighting.unweighted_fit,
            )
        return found

    def _estimates_json(
        self, summary: Summary, table: Breakdown | None, fit: Regression | None
    ) -> dict[str, Any]:
        found: dict[str, Any] = {
            "shares": _shares_json(summary.shares),
            "pooled": summary.pooled and _shares_json(summary.pooled),
            "levels_agree_p": summary.levels_agree_p,
        }
        if self.groups and table:
            labels = self.groups.labels
            found["by"] = [
                {"value": label, "responses": people, "shares": shares and _shares_json(shares)}
                for label, people, shares in zip(labels, table.responses, table.shares, strict=True)
            ]
            found["by_missing"] = self.groups.missing
            found["differences"] = [
                {"first": labels[d.first], "second": labels[d.second]}
                | asdict(d.difference)
                | {"p": d.p, "wording": wording.of_gap(*_numbers(d.difference), d.p)}
                for d in table.differences
            ]
        if fit:
            worded = zip(fit.terms, wording.of_terms(fit.terms), strict=True)
            terms = [term.as_json() | {"wording": word} for term, word in worded]
            found["regression"] = asdict(fit) | {"terms": terms}
        return found


def _cost_json(people: int, design_effect: float) -> dict[str, float]:
    return {"design_effect": design_effect, "effective_size": people / design_effect}


def _numbers(found: Estimate) -> tuple[float, float, float]:
    return found.estimate, found.low, found.high


def _shares_json(shares: list[Estimate]) -> list[dict[str, Any]]:
    return [
        {"value": value} | asdict(own) | {"wording": wording.of_share(*_numbers(own))}
        for value, own in (("yes", shares[YES]), ("no", shares[NO]))
    ]
