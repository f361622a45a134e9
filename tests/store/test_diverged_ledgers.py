"""Whatever two copies of a folder have done, a restore counts each charge, and only once."""

import itertools
import random
from contextlib import closing
from fractions import Fraction

import pytest

from dpsurvey.model.releases import ReleaseRequest
from dpsurvey.service import backups
from dpsurvey.service.publishing import publish
from dpsurvey.service.surveys import life_cycle
from tests.support import places
from tests.support.api import COPIED, NEARLY_PLAIN, SCHOOL, store_reports
from tests.support.stored import allow_editing_the_ledger, query


class Folder:
    """A data folder, beside a record of what its ledger ought to know."""

    names = itertools.count()

    def __init__(self, path, made=frozenset(), written_off=False):
        self.path, self.made, self.written_off = path, made, written_off

    def _beside(self):
        return self.path.with_name(f"copy-{next(self.names)}")

    def copy(self):
        return Folder(places.copy(self.path, self._beside()), self.made, self.written_off)

    def back_up(self):
        backups.back_up(places.place(self.path), file := self._beside())
        return Folder(file, self.made, self.written_off)

    def restore(self, backup, trust_ledger=True):
        backups.restore(places.place(self.path), backup.path, trust_ledger)
        is_behind, self.made = not backup.made <= self.made, self.made | backup.made
        credits = sum(has_credit for _, _, has_credit in self.made)
        self.written_off |= backup.written_off or credits > 1 or (is_behind and not trust_ledger)

    def release(self, share=0.3, question="school", key=None):
        """Publish. For the school, any other result than the usual has a chance under 1e-30."""
        mechanism = "exponential" if question == "school" else "laplace"
        asked = ReleaseRequest(question=question, mechanism=mechanism, share=share)
        with closing(places.store_at(self.path)) as store:
            made = publish.release_all(store, life_cycle.get(store, "campus"), asked, key)
        has_credit = question == "copied" and not any(own[2] for own in self.made)
        self.made |= {(next(self.names), Fraction(str(share)), has_credit)}
        return made

    def ledger(self):
        with closing(places.store_at(self.path)) as store, store.read() as transaction:
            ledger = transaction.ledger
            return ledger.spent(1)[0], len(ledger.releases(1)), len(ledger.credits(1))

    @property
    def spent(self):
        return float(self.ledger()[0])

    def as_in_format_1(self, logged_at="2020-01-01 10:00:00"):
        """Take the marks away, and date the log's newest entry."""
        allow_editing_the_ledger(self.path)
        query(self.path, "UPDATE ledger SET mark = NULL")
        newest = "UPDATE actions SET at = ? WHERE id = (SELECT max(id) FROM actions)"
        query(self.path, newest, logged_at)
        return self


@pytest.fixture
def first(api, store, data, tmp_path):
    api.open(COPIED, SCHOOL, levels=NEARLY_PLAIN)
    store_reports(store, "campus", {(0, 0, 0): 150})
    store.close()
    return Folder(data).copy()


def test_a_release_published_twice_more_after_the_copy_is_charged_three_times(first):
    first.release()
    copy = first.copy()
    first.release()
    first.release()
    for _ in range(2):
        copy.restore(first.back_up())
        assert copy.spent == 0.9


@pytest.mark.parametrize(("trust_ledger", "spent"), [(True, 0.6), (False, 1)])
def test_equal_releases_made_in_two_copies_are_two_charges(first, trust_ledger, spent):
    copy = first.copy()
    assert first.release() == copy.release()
    backup = first.back_up()
    for _ in range(2):
        copy.restore(backup, trust_ledger)
        assert copy.spent == spent
    first.restore(copy.back_up())
    assert first.spent == spent


@pytest.mark.slow
@pytest.mark.parametrize(("share", "is_overspent"), [(0.4, False), (0.41, True)])
def test_the_public_is_told_if_two_copies_spent_more_than_the_budget(first, share, is_overspent):
    copy = first.copy()
    first.release(0.6)
    copy.release(share)
    copy.restore(first.back_up())
    app = places.app_at(copy.path)
    with closing(app.extensions["store"]):
        for page in ("results", "report"):
            text = app.test_client().get(f"/s/campus/{page}").text
            assert ("were promised does not hold" in text) == is_overspent
            assert ("promises next to nothing" in text) != is_overspent


def test_a_key_that_both_copies_used_still_repeats_the_release_made_here(first):
    copy = first.copy()
    first.release(key="same")
    here = copy.release(key="same")
    copy.restore(first.back_up())
    assert copy.release(key="same") == here and copy.spent == 0.6


def test_charges_with_no_mark_that_both_copies_have_are_counted_once(first):
    first.release(0.2)
    first.release(0.2)
    copy = first.as_in_format_1().copy()
    copy.restore(first.back_up(), trust_ledger=False)
    assert copy.spent == 0.4
    first.release(0.2)
    copy.restore(first.back_up())
    assert copy.spent == 0.6


@pytest.mark.parametrize(("sign", "spent"), [("key", 0.6), ("history", 0.7), ("log", 1)])
def test_equal_charges_with_no_mark_are_told_apart_by_any_sign(first, sign, spent):
    copy = first.copy()
    if sign == "history":
        first.release(0.1)
    first.release(key="other" if sign == "key" else None)
    copy.release()
    copy.as_in_format_1()
    backup = first.as_in_format_1("2020-01-01 10:00:01").back_up()
    for _ in range(2):
        copy.restore(backup)
        assert copy.spent == spent


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_any_history_of_copies_releases_backups_and_restores_keeps_every_charge(first, seed):
    seed += 3 * places.is_postgres()  # The rules are the same code, so each tries other histories.
    rng = random.Random(seed)
    if seed % 2:
        first.release(0.02)
        first.as_in_format_1()
    folders, saved = [first, first.copy()], [first.back_up()]
    for step in rng.choices(["copy", "release", "back up", "restore"], [1, 6, 4, 6], k=40):
        folder = rng.choice(folders)
        before = folder.ledger()[0]
        if step == "copy":
            folders.append(folder.copy())
        elif step == "back up":
            saved.append(folder.back_up())
        elif step == "restore":
            folder.restore(rng.choice(saved[-4:]), trust_ledger=rng.random() < 0.9)
        elif not folder.written_off:
            folder.release(0.02, "copied" if rng.random() < 0.15 else "school")
        spent, releases, credits = folder.ledger()
        assert (releases, credits) == (len(folder.made), sum(own[2] for own in folder.made))
        assert spent >= before
        assert spent >= 1 if folder.written_off else spent == sum(own[1] for own in folder.made)
