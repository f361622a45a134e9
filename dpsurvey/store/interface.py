"""What services may ask of a store, and the guarantees that every back end must keep.

Start with `Store`, at the end. A `survey: int` is a `StoredSurvey.key`. Every `secret`, `code`,
`invitation` and `submission_id` must be stored only as a hash.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction
from pathlib import Path
from typing import Literal, Protocol

from dpsurvey.model.outline import Outline
from dpsurvey.model.releases import LedgerEntry, Release
from dpsurvey.model.responses import Report
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.study import Study
from dpsurvey.model.survey import State, StoredSurvey, Survey
from dpsurvey.store.access_interface import (
    Accounts,
    Log,
    Offices,
    SecondFactors,
    SignInFailures,
    Tokens,
)

Outcome = Literal["draft", "left_alone", "ledger_kept", "ledger_trusted", "written_off"]


@dataclass(frozen=True)
class Arrival:
    """A response to be stored. No column may join its submission id, invitation and report."""

    survey: int
    submission_id: str = field(repr=False)
    invitation: str | None = field(repr=False)
    report: Report = field(repr=False)
    aliases: Sequence[str] = field(default=(), repr=False)  # other ids that would make it a repeat
    revision: int | None = None  # that of the definition by which it was checked


class Receipt(Enum):
    """What became of an arrival. It gets the first of these that applies."""

    COUNTED_BEFORE = auto()
    NOT_OPEN = auto()  # or the survey no longer has the arrival's revision
    NOT_INVITED = auto()  # it came with an invitation that is unknown or spent
    COUNTED = auto()


@dataclass(frozen=True)
class Restored:
    surveys: list[tuple[str, Outcome]]  # each with the slug that it has after the restore
    replaced: Path | None  # a file with what the store held before, if that was worth keeping
    has_accounts: bool


@dataclass(frozen=True)
class SentForm:
    """What became of an organiser's form: where it led, if anywhere, and what was said of it."""

    arrived: float  # in Unix time
    is_done: bool = False
    location: str | None = None
    message: str = ""


class Surveys(Protocol):
    """Definitions and states. A survey is added as a draft, and `all` lists the newest first.

    Closing or deleting a survey leaves work for `Store.erase_traces`, which no crash can lose.
    """

    def add(self, survey: Survey, simulated: bool) -> StoredSurvey: ...
    def find(self, slug: str) -> StoredSurvey | None: ...
    def with_key(self, key: int) -> StoredSurvey | None: ...

    def with_mark(self, mark: str) -> StoredSurvey | None: ...
    def all(self) -> list[StoredSurvey]: ...
    def open_revisions(self) -> dict[int, int]:
        """Map the key of each open survey to its revision."""

    def replace(self, key: int, survey: Survey) -> None: ...
    def set_state(self, key: int, state: State) -> None: ...
    def outline(self, key: int) -> Outline:
        """Return the outline of the survey's reports, which is empty until one is set."""

    def set_outline(self, key: int, outline: Outline) -> None: ...
    def unfinished(self, key: int) -> str | None:
        """Return the builder's work on a draft, which may not be a valid survey yet."""

    def set_unfinished(self, key: int, work: str | None) -> None: ...
    def logo(self, key: int) -> bytes | None: ...
    def set_logo(self, key: int, logo: bytes | None) -> None: ...
    def set_study(self, key: int, study: Study) -> None: ...
    def make_next_wave(self, key: int, earlier: int) -> int:
        """Put a survey after the last of an earlier survey's waves, and return its number."""

    def waves(self, key: int) -> list[StoredSurvey]:
        """List the waves that this survey is one of, by their numbers."""

    def delete(self, key: int) -> None:
        """Delete the survey with its responses, invitations, releases and ledger."""

    def free_slug(self, wanted: str) -> str:
        """Return `wanted` if no survey has it, or else the first free one of `wanted-2`, ..."""


class Responses(Protocol):
    """What `Store.submit` has counted. No report has a time, an address or a serial number."""

    def has_counted(self, survey: int, submission_id: str) -> bool: ...
    def count(self, survey: int) -> int: ...
    def snapshot(self, stored: StoredSurvey) -> Snapshot:
        """Return the counts by item, level and outcome, without going through the reports."""

    def reports(self, survey: int) -> Iterator[tuple[Report, int]]:
        """Return each distinct report with its count, sorted by content and never all in memory.

        A slow caller must not delay `erase_traces`, so in a `read` this may copy the reports, to
        a scratch file too, and end the snapshot. This survey's `reports`, `snapshot` and `count`
        then stay as they were. Read everything else first.
        """


class Invitations(Protocol):
    """One-use codes, which `Store.submit` spends. No method lists the spent ones."""

    def add(self, survey: int, codes: Iterable[str]) -> None: ...
    def exists(self, survey: int, code: str) -> bool:
        """Return whether this survey has an invitation with this code, spent or not."""

    def count(self, survey: int) -> tuple[int, int]:
        """Return how many invitations were made, and how many of those are spent."""


class Ledger(Protocol):
    """Releases and their charges. Nothing changes or removes one, short of deleting its survey.

    Releases are numbered from 1 and listed in that order. `start` leaves out those before it.
    """

    def releases(self, survey: int) -> list[Release]: ...
    def next_number(self, survey: int) -> int: ...
    def append(
        self, survey: int, release: Release, entry: LedgerEntry, request: str, key: str | None
    ) -> None:
        """Store a release with its charge, the request that made it and its idempotency key."""

    def made_with(self, survey: int, key: str, start: int = 1) -> list[tuple[str, Release]]:
        """Return the request and the release for each release with this idempotency key."""

    def spent(self, survey: int, start: int = 1) -> defaultdict[int, Fraction]:
        """Return the fraction of its budget that each level has spent, by the level's number."""

    def credits(self, survey: int, start: int = 1) -> list[str]:
        """Return the ids of the items whose credit for the randomizing has been used."""

    def is_written_off(self, survey: int) -> bool:
        """Return whether a restore has charged all that was left, which `spent` includes."""


class SentForms(Protocol):
    """The forms that organisers have sent lately. A restore brings none of them back."""

    def find(self, secret: str) -> SentForm | None: ...
    def set(self, secret: str, form: SentForm) -> None: ...
    def remove(self, secret: str) -> None: ...
    def remove_before(self, moment: float) -> None: ...


class Settings(Protocol):
    """Named values that belong to the whole installation. They are stored as they are given."""

    def get(self, name: str) -> str | None: ...
    def set(self, name: str, value: str) -> None: ...
    def remove(self, name: str) -> None: ...


class Transaction(Protocol):
    accounts: Accounts
    invitations: Invitations
    ledger: Ledger
    log: Log
    offices: Offices
    responses: Responses
    second_factors: SecondFactors
    sent_forms: SentForms
    settings: Settings
    sign_in_failures: SignInFailures
    surveys: Surveys
    tokens: Tokens


class Store(Protocol):
    """A database that threads and processes share. A locked or full one raises `Unavailable`."""

    # Whether the database's own logs, replicas and backups keep what `erase_traces` removes.
    keeps_history: bool

    def read(self) -> AbstractContextManager[Transaction]:
        """Begin a transaction that holds up no writer and sees one snapshot (but see `reports`)."""

    def write(self) -> AbstractContextManager[Transaction]:
        """Begin a transaction that is on disk when its block ends, or undone if the block raises.

        Only one runs at a time, on all nodes, so what it has read holds until it ends.
        """

    def submit(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        """Count the arrivals and spend their invitations, as if one by one in a single `write`."""

    def erase_traces(self, patience: float = ...) -> bool:
        """Erase the responses of deleted surveys, and the order of arrival in closed ones.

        That order is enough to pair a report with its invitation. Wait up to `patience` seconds
        for readers of the old data. Return False if traces may be left for the next call.
        """

    def back_up(self, file: Path) -> None:
        """Copy one snapshot to a new private SQLite file, which appears only once it is whole.

        The copy shows no order of arrival. Making it migrates nothing and holds up no writer.
        """

    def restore(
        self, file: Path, trust_ledger: bool
    ) -> AbstractContextManager[tuple[Transaction, Restored]]:
        """Begin a `write` that has merged in a backup's surveys and log.

        Surveys that had been opened come back closed, with the backup's reports. No charge is
        lost, no invitation works again, and no account or token returns. Where the store has no
        newer ledger for a survey, its budget is written off, unless `trust_ledger` is set.
        """

    def close(self) -> None:
        """Close all connections, as is needed before a fork. They open again when next used."""
