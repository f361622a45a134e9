"""Dividing a public report that is too long for one page.

Each question's main results come first, and then the list of what was published. Results that were
published more than once, and the rest of a very large split, follow in parts of their own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from dpsurvey.model.releases import Release
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing.history import PublishedStep, subject_of
from dpsurvey.service.publishing.report import PublicReport
from dpsurvey.web import paging
from dpsurvey.web.charts import labels, questions, sizes
from dpsurvey.web.results_language import say, say_counted


@dataclass(frozen=True)
class ShownRelease:
    release: Release
    is_best: bool  # it is the first of its question's releases
    pieces: range | None = None  # for a split, those of its charts and lines that are shown

    @property
    def is_start(self) -> bool:
        return not (self.pieces and self.pieces.start)


_Piece = ShownRelease | PublishedStep


@dataclass(frozen=True)
class ReportPart:
    by_question: dict[str, list[ShownRelease]]
    runs: list[PublishedStep]
    is_further: bool  # it has none of the main results

    @classmethod
    def of(cls, pieces: Sequence[_Piece], is_further: bool = False) -> "ReportPart":
        by_question: dict[str, list[ShownRelease]] = {}
        for own in (own for own in pieces if isinstance(own, ShownRelease)):
            shown = by_question.setdefault(own.release.question, [])
            before = shown[-1].pieces if shown and shown[-1].release is own.release else None
            if before and own.pieces:
                shown[-1] = replace(own, pieces=range(before.start, own.pieces.stop))
            else:
                shown.append(own)
        runs = [own for own in pieces if isinstance(own, PublishedStep)]
        return cls(by_question, runs, is_further)

    def contents(self, survey: Survey) -> str:
        """Say in a few words what the part has."""
        words = [say("What was published")] if self.runs else []
        if numbers := sorted({survey.number(name) for name in self.by_question}):
            span = "\N{EN DASH}".join(map(str, sorted({numbers[0], numbers[-1]})))
            named = say_counted(
                "Question %(numbers)s", "Questions %(numbers)s", len(numbers), numbers=span
            )
            more = say("%(questions)s: further results", questions=named)
            words.insert(0, more if self.is_further else named)
        return " · ".join(words)


def _results(survey: Survey, report: PublicReport) -> Iterator[tuple[ShownRelease, int, bool]]:
    """Yield each piece of the results in order, with its size and whether it is a main one."""
    waves = len(report.trend.waves) if report.trend else 0
    trend = sizes.of_chart([""] * (2 * waves)) if waves else 0

    @cache
    def subgroup_names(by: str) -> dict[object, str]:
        asked = survey.question(by)
        return {row.value: labels.answer(asked, row.value) for row in asked.rows}

    for name, releases in report.by_question.items():
        question, seen = survey.question(name), set[object]()
        summary = sizes.of_summary(survey, question)
        for place, release in enumerate(releases):
            is_main, whole = subject_of(release) not in seen, ShownRelease(release, not place)
            seen.add(subject_of(release))
            names = subgroup_names(release.by_question) if release.by_question else {}
            frame = summary + sizes.of_phrases(list(names.values())) + (0 if place else trend)
            if not (shown := [own for own in release.by or () if own.responses is not None]):
                yield whole, frame, is_main
                continue
            captions = list(questions.answers_charted(survey, question, shown[0]).values())
            each = sizes.of_split(survey, question, captions, [names[own.value] for own in shown])
            is_short = sum(each) <= paging.PART_BYTES // 4
            for n, size in enumerate(each):
                piece = replace(whole, pieces=range(n, n + 1))
                yield piece, size + (0 if n else frame), is_main and (is_short or not n)


def _ledger(survey: Survey, report: PublicReport) -> list[tuple[_Piece, int]]:
    names = [labels.level(survey, own) for own in survey.levels]
    size = sizes.CHART + 2 * sizes.of_phrases(names)
    return [(run, size) for run in report.runs]


def parts_of(survey: Survey, report: PublicReport) -> list[ReportPart]:
    results, ledger = list(_results(survey, report)), _ledger(survey, report)
    pieces: list[tuple[_Piece, int]] = [(piece, size) for piece, size, _ in results]
    if sum(size for _, size in pieces + ledger) <= paging.PART_BYTES:
        return [ReportPart.of([piece for piece, _ in pieces + ledger])]
    main: list[tuple[_Piece, int]] = [(own, size) for own, size, is_main in results if is_main]
    further = [(own, size) for own, size, is_main in results if not is_main]
    parts = [ReportPart.of(own) for own in paging.cut(main + ledger)]
    return parts + [ReportPart.of(own, is_further=True) for own in paging.cut(further) if own]
