"""Trying, as a database's administrator could, to pair each invitation with its report."""

import random
import secrets
import struct
from types import SimpleNamespace

import pytest

from dpsurvey.store.sql.tables import fingerprint
from tests.support import places
from tests.support.api import COPIED, HOURS, Api
from tests.support.postgres import Postgres
from tests.support.stored import assert_consistent, folder_bytes, query, run

pytestmark = pytest.mark.back_ends("postgres")
PEOPLE, PAGE = 40, 8192
# Each person gives a number that nobody else does, so that a pairing can be marked right or wrong.
MARK = HOURS | {"randomized": False, "max": 1e6}
TABLES = ("invitations_1", "reports_1", "submissions_1", "tallies_1")


@pytest.fixture
def people(api):
    """List each person's hashed invitation, hashed submission id and number, as they arrived."""
    api.open(COPIED, MARK, access="invitation", sealed=False)
    codes = [
        own["code"] for own in api.post("/invitations", {"count": PEOPLE}).json()["invitations"]
    ]
    found = []
    for code, number in zip(codes, random.Random(1).sample(range(1000, 9999), PEOPLE), strict=True):
        name, answers = secrets.token_hex(16), {"copied": "no", "hours": number}
        api.respond(answers, submission_id=name, invitation=code).raise_for_status()
        found.append(SimpleNamespace(link=fingerprint(code), id=fingerprint(name), number=number))
    return found


def number_in(outcomes):
    return int(outcomes.split(",")[1]) // 100


def pairs_by_xmin(data):
    sql = """SELECT hash, min(outcomes) FROM invitations JOIN reports
        ON invitations.xmin = reports.xmin GROUP BY hash HAVING count(*) = 1"""
    return {link: number_in(outcomes) for link, outcomes in query(data, sql)}


def order_by_ctid(data):
    reports = query(data, "SELECT outcomes FROM reports ORDER BY ctid")
    ids = query(data, "SELECT hash FROM submissions ORDER BY ctid")
    return [number_in(own) for (own,) in reports], [own for (own,) in ids]


def file_of(postgres, data, relation):
    query(data, "CHECKPOINT")
    ((name,),) = query(data, "SELECT pg_relation_filepath(?)", relation)
    return postgres.data / name


def raw_rows(content):
    """Read the pages of a table's file. Give each row's xmin, xmax and bytes, dead or alive."""
    for page in (content[start : start + PAGE] for start in range(0, len(content), PAGE)):
        lower, upper = struct.unpack_from("<HH", page, 12)
        for (pointer,) in struct.iter_unpack("<I", page[24:lower]):
            offset, length = pointer & 0x7FFF, pointer >> 17
            if length:
                yield *struct.unpack_from("<II", page, offset), page[offset + 24 : offset + length]
            else:
                yield None, None, b""
        if any(page[lower:upper]):  # the remains of rows that were cleaned away
            yield None, None, page[lower:upper]


def pairs_in_raw_pages(postgres, data, people):
    links, reports = (
        list(raw_rows(file_of(postgres, data, own).read_bytes())) for own in TABLES[:2]
    )
    pairs = {}
    for person in people:
        writers = {xmin for xmin, _, row in links if person.link in row}
        found = [row for xmin, _, row in reports if xmin in writers]
        if len(found) == 1 and str(person.number).encode() in found[0]:
            pairs[person.link] = person.number
    return pairs


def assert_no_trace(postgres, data, people):
    assert pairs_by_xmin(data) == pairs_in_raw_pages(postgres, data, people) == {}
    numbers, ids = order_by_ctid(data)
    assert ids == sorted(person.id for person in people)
    by_content = query(data, "SELECT outcomes FROM reports ORDER BY level, outcomes")
    assert numbers == [number_in(own) for (own,) in by_content]
    for table in TABLES:
        rows = list(raw_rows(file_of(postgres, data, table).read_bytes()))
        assert len({(xmin, xmax) for xmin, xmax, _ in rows}) == 1
        assert query(data, f"SELECT count(*) FROM {table}") == [(len(rows),)]
    for table, hashes in (("submissions", ids), ("invitations", [own.link for own in people])):
        index = file_of(postgres, data, f"{table}_1_pkey").read_bytes()
        assert sorted(hashes, key=index.find) == sorted(hashes, reverse=True)
        assert {index.count(own) for own in hashes} == {1}


def test_everybody_can_be_paired_while_it_is_open_and_nobody_after_closing(
    api, postgres, data, people
):
    truth = {person.link: person.number for person in people}
    assert pairs_by_xmin(data) == pairs_in_raw_pages(postgres, data, people) == truth
    assert order_by_ctid(data) == ([own.number for own in people], [own.id for own in people])
    links = list(raw_rows(file_of(postgres, data, "invitations_1").read_bytes()))
    assert len(links) == 2 * PEOPLE  # Spending each has left a dead row.
    old_files = [file_of(postgres, data, own + end) for own in TABLES for end in ("", "_pkey")]
    reports = api.read("/reports")["reports"]

    api.post("/close").raise_for_status()
    assert not any(path.exists() and path.stat().st_size for path in old_files)
    assert_no_trace(postgres, data, people)
    assert api.read("/reports")["reports"] == reports
    assert_consistent(data)


def test_vacuum_full_would_not_have_been_enough(postgres, data, people):
    query(data, "VACUUM (FULL, FREEZE) invitations_1, reports_1")
    assert len(pairs_in_raw_pages(postgres, data, people)) == PEOPLE


def test_a_restore_leaves_no_trace_either(postgres, data, people, tmp_path):
    run("backup", tmp_path / "copy.db", "--data", data)
    assert run("restore", tmp_path / "copy.db", "--data", data).exit_code == 0
    assert_no_trace(postgres, data, people)


def test_a_reader_that_began_before_the_rewrite_still_finds_every_row(api, store, people):
    with store.read() as transaction:
        stored = transaction.surveys.find("campus")
        api.post("/close").raise_for_status()
        assert transaction.responses.count(stored.key) == PEOPLE


def test_the_planners_statistics_keep_no_sample_of_who_came_early(data, people):
    query(data, "ANALYZE")
    sampled = query(data, "SELECT tablename FROM pg_stats WHERE schemaname = current_schema()")
    assert ("actions",) in sampled
    assert not [name for (name,) in sampled if f"{name.removesuffix('_1')}_1" in TABLES]


def test_deleting_a_survey_removes_its_files(api, data, people):
    assert people[0].link in folder_bytes(data)
    api.http.delete(api.path()).raise_for_status()
    stored = folder_bytes(data)
    assert not any(own.link in stored or own.id in stored for own in people)


def test_the_wal_keeps_the_pairs_as_the_docs_say_but_no_true_answer_is_ever_sent(tmp_path):
    with Postgres("log_statement = all") as server, places.kept_in(server):
        made = run("token", "create", "tests", "--data", tmp_path)
        api = Api.in_process(places.app_at(tmp_path), made.stdout.strip())
        api.open(COPIED, HOURS, access="invitation")
        (invitation,) = api.post("/invitations", {"count": 1}).json()["invitations"]
        name, answers = secrets.token_hex(16), {"copied": "no", "hours": 31.37313731}
        api.respond(answers, submission_id=name, invitation=invitation["code"]).raise_for_status()
        api.post("/close").raise_for_status()
        wal = b"".join(path.read_bytes() for path in server.data.glob("pg_wal/0*"))
        log = (server.folder / "log").read_bytes()
    spent = wal.rfind(fingerprint(invitation["code"]), 0, arrived := wal.find(fingerprint(name)))
    assert 0 < arrived - spent < PAGE
    assert fingerprint(name).hex().encode() in log
    for secret in ("31.37313731", name, invitation["code"]):
        assert secret.encode() not in wal + log
