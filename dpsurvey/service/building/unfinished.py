"""The state of a draft in the builder: its last valid survey, and any work done since."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from dpsurvey.errors import Conflict, Forbidden, NotFound
from dpsurvey.model.accounts import Actor
from dpsurvey.model.base import Frozen
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import offices
from dpsurvey.service.building import merging
from dpsurvey.service.building.reading import work_of
from dpsurvey.service.building.work import Work
from dpsurvey.store import Transaction


class Unfinished(Frozen):
    """Work that is not a valid survey. `base` is the draft as it was then, with the work's keys."""

    base: Work
    work: Work


@dataclass(frozen=True)
class Draft:
    stored: StoredSurvey
    unfinished: str | None

    @classmethod
    def find(cls, transaction: Transaction, mark: str, actor: Actor) -> "Draft":
        """Find a draft by its mark, since its address may have changed since a page was opened."""
        stored = transaction.surveys.with_mark(mark)
        if stored is None or (role := offices.role_in(transaction, actor, stored)) is None:
            raise NotFound.at("slug", "this survey has been deleted, or is no longer yours")
        if role != "owner":
            raise Forbidden(offices.ONLY_AN_OWNER)
        if stored.state != "draft":
            message = f"this survey is {stored.state}, so it is frozen; make a copy"
            raise Conflict.at("state", message)
        return cls(stored, transaction.surveys.unfinished(stored.key))

    @cached_property
    def saved(self) -> Work:
        """Return the last valid survey as a working copy."""
        return work_of(self.stored.survey)

    @property
    def version(self) -> str:
        """Sum up all that the builder edits, so that a save can tell whether that has changed."""
        whole = self.saved.model_dump_json() + (self.unfinished or "")
        return hashlib.sha256(whole.encode()).hexdigest()[:16]

    def current(self, prefer: merging.Side | None = None) -> tuple[Work, list[str]]:
        """Return the working copy, with what has been done to the draft since, and any clashes."""
        if self.unfinished is None:
            return self.saved, []
        kept = Unfinished.model_validate_json(self.unfinished)
        return merging.merged(kept.base, kept.work, self.saved, prefer)
