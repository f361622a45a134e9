"""The results of `analyse` for a person to read. Only the file's own words go beyond ASCII."""

import textwrap

from dpsurvey.analysis.breakdown import ALL_PAIRS_UP_TO, LEAST_TO_TEST
from dpsurvey.analysis.p_values import format_p
from dpsurvey.analysis.regression import Regression
from dpsurvey.analysis.summary import Summary
from dpsurvey.analysis.tally import Estimate
from dpsurvey.cli.tables import printable, text_table
from dpsurvey.datafiles.analyse import AnalysisRequest
from dpsurvey.datafiles.findings import NO, YES, FileAnalysis, Subgroups, Weighting

_SHARE_HEADS = ["Share", "SE", "95% interval"]
_WEIGHTED_HEADS = ["Weighted", "SE", "95% interval", "Unweighted"]


def _table(rows: list[list[str]]) -> str:
    return textwrap.indent(text_table(rows), "  ")


def _prose(*sentences: str) -> str:
    return textwrap.fill(" ".join(filter(None, sentences)), 88, break_on_hyphens=False)


def _share(share: Estimate) -> list[str]:
    return [f"{share.estimate:.1%}", f"{share.se:.1%}", f"{share.low:.1%} to {share.high:.1%}"]


def _number(value: float) -> str:
    return f"{value:.4f}" if 0.001 <= abs(value) < 1e5 or not value else f"{value:.2e}"


def _design(result: FileAnalysis) -> str:
    if result.pair:
        text = "Design: P(yes | yes) = {:.4g}, P(yes | no) = {:.4g}.".format(*result.pair)
    else:
        text = "Design: it differs from row to row."
    if result.epsilon is None:
        return f"{text} There is no epsilon: a report can prove the answer."
    return f"{text} Epsilon is {'' if result.pair else 'at most '}{result.epsilon:.4g}."


def _weighting(weighting: Weighting, summary: Summary) -> str:
    return (
        f"Weighted by column {weighting.heading.name!r}. The design effect (Kish) is "
        f"{summary.design_effect:.2f}, so the effective size is {summary.effective_size:,.0f}."
    )


def _shares(summary: Summary) -> str:
    plain = summary.unweighted
    rows = [["True answer", *(_WEIGHTED_HEADS if plain else _SHARE_HEADS)]]
    for name, outcome in (("yes", YES), ("no", NO)):
        beside = _share(plain.shares[outcome])[:1] if plain else []
        rows.append([name, *_share(summary.shares[outcome]), *beside])
    return _table(rows)


def _overall(request: AnalysisRequest, result: FileAnalysis, notes: list[str]) -> list[str]:
    summary = result.summary
    yes, no = summary.shares[YES], summary.shares[NO]
    lacking = "report" if result.pair else "report or no design"
    counted = f"{request.answer}: {summary.responses:,} responses."
    if summary.missing:
        counted += f" Rows left out for having no {lacking}: {summary.missing:,}."
    meanings = f"Read as yes: {result.yes or 'nothing'}. Read as no: {result.no or 'nothing'}."
    lines = [counted, printable(meanings), *notes, _design(result)]
    if result.weighting:
        lines.append(_weighting(result.weighting, summary))
    blocks = ["\n".join(map(_prose, lines)), _shares(summary)]
    if min(yes.estimate, no.estimate) < 1e-12:
        blocks.append(
            _prose(
                "The estimate is at the end of its range, so quote the interval. If it came out",
                "far beyond the end, the design may be wrong, or people may not have followed it.",
            )
        )
    plain = summary.unweighted or summary
    if result.designs > 1 and plain.pooled:
        share, _, interval = _share(plain.pooled[YES])
        p = plain.levels_agree_p
        blocks.append(
            _prose(
                "Pooled, and unweighted:" if summary.unweighted else "Pooled:",
                f"{share} yes ({interval}). This holds only if the true share is the",
                f"same under all {result.designs:,} designs.",
                "" if p is None else f"The test of that gives {format_p(p)}.",
                "The table above needs no such assumption.",
            )
        )
    return blocks


def _groups(column: str, groups: Subgroups) -> list[str]:
    labels, found = groups.labels, groups.breakdown
    shares = [
        [label, f"{people:,}", *_share(share[YES])]
        for label, people, share in zip(labels, found.responses, found.shares, strict=True)
        if share
    ]
    heads, plain = ["Group", "Responses", *_SHARE_HEADS], found.unweighted
    unweighted = [share[YES].estimate for share in plain.shares if share] if plain else []
    if plain:
        heads[2:] = [*_WEIGHTED_HEADS, "Design effect", "Effective size"]
        beside = zip(shares, unweighted, found.design_effect, found.effective_size, strict=True)
        shares = [[*row, f"{own:.1%}", f"{by:.2f}", f"{n:,.0f}"] for row, own, by, n in beside]
    title = f"Share of yes by {column}."
    if groups.missing:
        title += f" Rows left out for having no group: {groups.missing:,}."
    blocks = [title, _table([heads, *shares])]
    if not found.differences:
        return blocks
    differences = [
        [
            f"{labels[d.first]} minus {labels[d.second]}",
            f"{100 * d.difference.estimate:+.1f}",
            f"{100 * d.difference.low:+.1f} to {100 * d.difference.high:+.1f}",
            "-" if d.p is None else format_p(d.p, bare=True),
            "*" if d.distinct else "",
            *([f"{100 * (unweighted[d.first] - unweighted[d.second]):+.1f}"] if plain else []),
        ]
        for d in found.differences
    ]
    small = f"Groups {'with an effective size ' * bool(plain)}of under {LEAST_TO_TEST}"
    verdict = _prose(
        "Groups marked * can be told apart."
        if found.distinct
        else "These groups cannot be told apart; that does not show that they are alike.",
        "Each p allows for the number of comparisons (Holm); each interval stands alone."
        * (len(differences) > 1),
        "Each group is compared with the largest." * (len(labels) > ALL_PAIRS_UP_TO),
        f"{small} are not tested." * any(d.p is None for d in found.differences),
    )
    heads = ["Difference", "Points", "95% interval", "p", ""]
    if plain:
        heads = ["Weighted difference", *heads[1:], "Unweighted"]
    return [*blocks, _table([heads, *differences]), verdict]


def _regression(fit: Regression, weighting: Weighting | None) -> list[str]:
    rows = [["Term", "Coefficient", "SE", "Odds ratio", "95% interval", "p"]]
    for term in fit.terms:
        ratio, p = ["-", "-"], format_p(term.p, bare=True)
        if odds := term.odds_ratio:
            ratio = [f"{odds.estimate:.4g}", f"{odds.low:.4g} to {odds.high:.4g}"]
        rows.append([term.name, _number(term.estimate), _number(term.se), *ratio, p])
    if weighting and weighting.unweighted_fit:
        ratios = (term.odds_ratio for term in weighting.unweighted_fit.terms)
        beside = ["Unweighted odds ratio", *(f"{r.estimate:.4g}" if r else "-" for r in ratios)]
        rows = [[*row, cell] for row, cell in zip(rows, beside, strict=True)]
    title = f"{'Weighted logistic' if weighting else 'Logistic'} regression"
    title += f" on {fit.responses:,} responses."
    if fit.missing:
        title += f" Rows left out for a missing predictor: {fit.missing:,}."
    if weighting:
        method = "Weighted estimating equations with sandwich errors."
    elif fit.log_likelihood is None:
        method = "Estimating equations with sandwich errors, since the design differs between rows."
    else:
        method = f"Maximum likelihood; log-likelihood {fit.log_likelihood:.3f}."
    profiled = (
        "Intervals and p-values are from the profile likelihood; 0 or inf is an end that the data "
        "do not limit."
    ) * (fit.intervals == "profile")
    references = (
        f"The reference for {name} is {group!r}." for name, group in fit.references.items()
    )
    return [title, _table(rows), _prose(method, profiled, *references)]


def describe(request: AnalysisRequest, result: FileAnalysis, notes: list[str]) -> str:
    blocks = _overall(request, result, notes)
    if request.by and result.groups:
        blocks += _groups(request.by, result.groups)
    if result.regression:
        blocks += _regression(result.regression, result.weighting)
    blocks.append("Intervals cover sampling and randomization, not misreporting or who took part.")
    return "\n\n".join(blocks)
