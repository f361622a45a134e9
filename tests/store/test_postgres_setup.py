"""Naming a database, and refusing one that will not do."""

import pytest

from dpsurvey.model.survey import Survey
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import DatabaseUrl, open_store
from dpsurvey.store.postgres import migrations
from dpsurvey.store.sql.copying import TABLES
from dpsurvey.store.sql.responses import COLUMNS
from dpsurvey.store.sqlite import migrations as sqlite_migrations
from tests.support import places, site
from tests.support.api import assert_refused, definition
from tests.support.ports import free_port
from tests.support.postgres import Postgres
from tests.support.stored import assert_fails, query, run

ON_POSTGRES = pytest.mark.back_ends("postgres")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        (
            "postgresql://dpsurvey:hunter2@127.0.0.1:{port}/surveys",
            "password authentication failed",
        ),
        (
            "postgresql://dpsurvey@127.0.0.1:{port}/surveys?password=hunter2",
            "authentication failed",
        ),
        ("postgresql://dpsurvey:hunter2@127.0.0.1:{closed}/surveys", "Connection refused"),
        ("{right}-typo", 'database "surveys-typo" does not exist'),
        ("postgresql://dpsurvey:a@hunter2@127.0.0.1:{port}/surveys", "percent-encoded"),
        ("postgresql://dpsurvey:a/hunter2@127.0.0.1:{port}/surveys", "percent-encoded"),
        ("postgresql://dpsurvey:%hunter2@127.0.0.1:{port}/surveys", "percent-encoded"),
        ("postgresql://dpsurvey:hunter2/surveys", "must be an address"),
        ("postgresql://dpsurvey:hunter2@127.0.0.1:{port}/surveys?typo=1", "must be an address"),
        ("mysql://dpsurvey:hunter2@127.0.0.1/surveys", "must be an address"),
        ("dpsurvey:hunter2@127.0.0.1/surveys", "must be an address"),
        ("", "must be an address"),
    ],
)
@pytest.mark.slow
def test_a_wrong_address_is_explained_without_its_password(postgres, tmp_path, address, cause):
    url = address.format(port=postgres.port, closed=free_port(), right=postgres.url)
    for command in (["serve", "--port", free_port()], ["backup", tmp_path / "copy.db"], ["log"]):
        result = run(*command, "--database", url)
        assert_fails(result, cause)
        assert "hunter2" not in result.stderr and "secret" not in result.stderr


def test_an_address_in_place_of_a_folder_is_refused_without_its_password():
    result = run("log", "--data", "postgresql://dpsurvey:hunter2@127.0.0.1/surveys")
    assert result.exit_code == 2 and "--database" in result.stderr
    assert "hunter2" not in result.stderr


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setattr("dpsurvey.store.find_spec", lambda name: None)
    assert_fails(run("log", "--database", "postgresql://127.0.0.1/surveys"), "[postgres]")


@ON_POSTGRES
def test_another_programs_database_is_refused_untouched(data):
    query(data, "CREATE TABLE accounts AS SELECT 1 AS id")
    before = site.contents(data)
    assert_fails(run("token", "create", "script", "--data", data), "another program's tables")
    assert site.contents(data) == before


@ON_POSTGRES
def test_once_another_node_has_upgraded_the_database_this_one_writes_nothing(api, data):
    api.open()
    query(data, "UPDATE dpsurvey_format SET version = version + 1")
    before = site.contents(data)
    assert_refused(api.respond({"copied": "no"}), 503, "upgraded")
    assert_refused(api.post("/close"), 503, "upgraded")
    assert_fails(run("token", "create", "script", "--data", data), "from a newer release")
    assert site.contents(data) == before


@ON_POSTGRES
def test_a_migration_that_fails_leaves_the_database_as_it_was(store, data, monkeypatch):
    script = (
        "CREATE TABLE half (id integer); SELECT set_config('transaction_read_only', 'on', true)"
    )
    monkeypatch.setitem(migrations.MIGRATIONS, migrations.FORMAT + 1, script)
    monkeypatch.setattr(migrations, "FORMAT", migrations.FORMAT + 1)
    before = site.contents(data)
    assert_fails(run("log", "--data", data), "read-only")
    assert site.contents(data) == before
    assert query(data, "SELECT to_regclass('half')") == [(None,)]


@ON_POSTGRES
def test_commits_wait_for_the_disk_whatever_the_servers_default(data):
    store = open_store(DatabaseUrl(f"{places.place(data).text}%20-csynchronous_commit%3Doff"))
    with store.write() as transaction:
        assert transaction.db.run("SHOW synchronous_commit").fetchone() == ("on",)
    store.close()


def test_a_copy_takes_every_column_of_every_table(store, data):
    """A table or a column that is added to a schema must be added to the list of what is copied."""
    if places.is_postgres():
        sql = """SELECT table_name, column_name FROM information_schema.columns
            WHERE table_schema = current_schema() AND is_generated = 'NEVER'
            AND table_name NOT IN ('dpsurvey_format', 'response_tables')"""
    else:
        sql = """SELECT own.name, field.name FROM sqlite_master own,
            pragma_table_info(own.name) field
            WHERE own.type = 'table' AND own.name NOT LIKE '%sqlite%'"""
    copied = {
        (name, own) for name, listed in (TABLES | COLUMNS).items() for own in listed.split(", ")
    }
    assert set(query(data, sql)) == copied
    assert migrations.FORMAT == sqlite_migrations.FORMAT


@pytest.mark.slow
def test_a_server_with_too_few_locks_for_a_backup_is_told_which_setting_to_raise(tmp_path):
    settings = "max_locks_per_transaction = 10", "max_connections = 10", "fsync = off"
    with Postgres(*settings) as server, places.kept_in(server):
        store = places.store_at(tmp_path)
        for number in range(300):
            life_cycle.create(store, Survey.parse(definition(slug=f"survey-{number}")))
        assert_fails(run("backup", tmp_path / "copy.db", "--data", tmp_path), "max_locks_per_tr")
