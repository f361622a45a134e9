"""Reading the releases made so far: the steps that made them, and those that a request repeats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from dpsurvey.model.items import Value
from dpsurvey.model.releases import JOINT, BatchRequest, JointRequest, Release, ReleaseRequest
from dpsurvey.model.survey import Survey


@dataclass(frozen=True)
class Subject:
    """What a release tells its reader, whatever its noise and its cost."""

    question: str
    by: str | None
    mechanism: str
    threshold: float | None = None
    value: Value = None


def _kind(mechanism: str) -> str:
    """Return one name for all the mechanisms that publish shares."""
    return JOINT if mechanism in ("laplace", "gaussian") else mechanism


def subject_of(release: Release) -> Subject:
    sought = None if release.threshold is None else release.value
    kind = _kind(release.mechanism)
    return Subject(release.question, release.by_question, kind, release.threshold, sought)


def _requested(survey: Survey, asked: ReleaseRequest) -> Subject:
    question = survey.question(asked.question)
    row = None if asked.threshold is None else question.answer_row(asked.value)
    sought = row.value if row else None
    return Subject(question.id, asked.by, _kind(asked.mechanism), asked.threshold, sought)


def _subjects(survey: Survey, asked: BatchRequest | JointRequest) -> list[Subject]:
    if isinstance(asked, BatchRequest):
        return [_requested(survey, own) for own in asked.releases]
    names = asked.questions or [q.id for q in survey.stored_questions if q.rows]
    return [Subject(name, by, JOINT) for by in (None, *asked.by) for name in names if name != by]


@dataclass(frozen=True)
class Repeats:
    releases: list[Release]  # for each result that was published before, its latest release
    asked: int  # how many results the request has in all

    @property
    def is_whole(self) -> bool:
        return len(self.releases) == self.asked


def repeated_by(
    survey: Survey, asked: BatchRequest | JointRequest, releases: Sequence[Release]
) -> Repeats:
    latest, subjects = {subject_of(own): own for own in releases}, _subjects(survey, asked)
    return Repeats([latest[subject] for subject in subjects if subject in latest], len(subjects))


@dataclass(frozen=True)
class PublishedStep:
    releases: list[Release]

    def charged(self, level: str) -> float:
        return math.fsum(release.charged[level] for release in self.releases)

    def share(self, survey: Survey) -> float:
        """Return the greatest part of its budget that any level paid."""
        return max(self.charged(level.id) / level.budget for level in survey.levels)


def _continues(step: Sequence[Release], release: Release) -> bool:
    last = step[-1]
    return (
        last.mechanism == release.mechanism == JOINT
        and (last.share, last.responses) == (release.share, release.responses)
        and last.published_on == release.published_on
        # A step lists its results for everybody first, and has each result once.
        and bool(release.by_question or not last.by_question)
        and not any(
            own.question == release.question and own.by_question == release.by_question
            for own in step
        )
    )


def in_steps(releases: Sequence[Release]) -> list[PublishedStep]:
    """Put the releases of each joint step together, and leave each of the others by itself.

    A release does not record its step. So two steps in a row count as one if they are of different
    questions, on one day, from the same responses and at the same share for each question.
    """
    steps: list[list[Release]] = []
    for release in releases:
        if steps and _continues(steps[-1], release):
            steps[-1].append(release)
        else:
            steps.append([release])
    return list(map(PublishedStep, steps))


def numbered(releases: Sequence[Release]) -> str:
    """Name some releases, as in "release 4" or "releases 1 to 30 and 33"."""
    numbers, runs = {release.id for release in releases}, list[str]()
    firsts = sorted(n for n in numbers if n - 1 not in numbers)
    lasts = sorted(n for n in numbers if n + 1 not in numbers)
    for first, last in zip(firsts, lasts, strict=True):
        runs += [f"{first} to {last}"] if last > first + 1 else map(str, range(first, last + 1))
    listed = " and ".join(filter(None, [", ".join(runs[:-1]), runs[-1]]))
    return f"release{'s' if len(numbers) > 1 else ''} {listed}"
