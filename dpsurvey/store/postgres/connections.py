"""The pool of connections to PostgreSQL, its transactions, and turning failures into refusals."""

import logging
import secrets
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg_pool import ConnectionPool, PoolTimeout

from dpsurvey.errors import NotFound, Unavailable
from dpsurvey.store.postgres.address import reason_for
from dpsurvey.store.sql.patience import WAIT_SECONDS, Patience
from dpsurvey.store.sql.tables import Row

MOST_CONNECTIONS = 10  # for each worker
_ROWS_AT_ONCE = 1000
_SESSION = f"""
    SET lock_timeout = '{WAIT_SECONDS:.0f}s';
    SET jit = off;
    SET client_min_messages = error;
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off'"""
_TROUBLE = (
    psycopg.OperationalError,
    psycopg.InternalError,  # such as a server that has become read-only
    errors.InsufficientPrivilege,
)

# The pool would log each broken connection as it meets it, which shows when somebody answered.
for _name in ("psycopg", "psycopg.pool"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class SurveyGone(NotFound):
    """A survey's tables have been dropped with it, though a snapshot still shows the survey."""


def _storable(values: Sequence[object]) -> list[object]:
    """PostgreSQL's text cannot hold the NUL character, which a mistyped address may have."""
    return [own.replace("\0", "\ufffd") if isinstance(own, str) else own for own in values]


class Pool:
    """The connections of one process. They open when first used, also after `close`."""

    def __init__(self, settings: dict[str, str]) -> None:
        self._settings: dict[str, Any] = settings
        self._pool: ConnectionPool | None = None
        self._opening = threading.Lock()
        self._patience = Patience()

    def connect(self) -> psycopg.Connection[Row]:
        """Open a connection outside the pool, which would not say why it cannot."""
        try:
            return psycopg.connect(autocommit=True, **self._settings)
        except psycopg.Error as error:
            reason = reason_for(error).removeprefix("connection failed: ")
            raise Unavailable.at("database", f"cannot connect to it ({reason})") from None

    def _opened(self) -> ConnectionPool:
        with self._opening:
            if self._pool is None:
                self._pool = ConnectionPool(
                    kwargs=self._settings | {"autocommit": True},
                    configure=_configure,
                    min_size=1,
                    max_size=MOST_CONNECTIONS,
                    # It would otherwise wait longer and longer. The next request tries again.
                    reconnect_timeout=0.5,
                    open=True,
                )
            return self._pool

    def begin(self, opening: str) -> tuple[ConnectionPool, psycopg.Cursor[Row]]:
        """Run the statements that begin a transaction, on a connection that is still alive."""
        pool = self._opened()
        with self._patience.waiting() as seconds, refusing_if_unavailable():
            tries = MOST_CONNECTIONS  # After the server restarts, all of them are dead.
            while True:
                connection = pool.getconn(seconds / 3)
                try:
                    return pool, connection.execute(opening.encode(), prepare=False)
                except BaseException:
                    is_dead = connection.broken
                    _give_back(pool, connection)
                    if not is_dead or (tries := tries - 1) < 0:
                        raise

    def close(self) -> None:
        with self._opening:
            pool, self._pool = self._pool, None
        if pool:
            pool.close()


def _configure(connection: psycopg.Connection[Row]) -> None:
    connection.execute(_SESSION)


def _give_back(pool: ConnectionPool, connection: psycopg.Connection[Row]) -> None:
    if connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
        with suppress(psycopg.Error):
            connection.rollback()
    pool.putconn(connection)


class Connection:
    """A transaction. It holds one of the pool's connections from its first statement to its end."""

    def __init__(self, pool: Pool, opening: str) -> None:
        self._pool, self._opening = pool, opening
        self._held: tuple[ConnectionPool, psycopg.Connection[Row]] | None = None

    def begin(self) -> psycopg.Cursor[Row]:
        pool, cursor = self._pool.begin(self._opening)
        self._held = pool, cursor.connection
        return cursor

    @property
    def conn(self) -> psycopg.Connection[Row]:
        return self._held[1] if self._held else self.begin().connection

    def commit(self) -> None:
        """End the transaction. Any later statement begins another."""
        if self._held:
            self._held[1].commit()
        self.close()

    def close(self) -> None:
        held, self._held = self._held, None
        if held:
            _give_back(*held)

    def run(self, sql: str, *values: object) -> psycopg.Cursor[Row]:
        return self.conn.execute(sql.replace("?", "%s").encode(), _storable(values) or None)

    def stream(self, sql: str, *values: object) -> Iterator[Row]:
        with self.conn.cursor(f"rows_{secrets.token_hex(4)}") as cursor:
            cursor.itersize = _ROWS_AT_ONCE
            yield from cursor.execute(sql.replace("?", "%s").encode(), _storable(values) or None)

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
        with self.conn.cursor().copy(f"COPY {table} ({columns}) FROM STDIN".encode()) as copy:
            for row in rows:
                copy.write_row(_storable(row))

    def table_of(self, name: str, survey: int) -> str:
        return f"{name}_{survey:d}"


@contextmanager
def refusing_if_unavailable() -> Iterator[None]:
    """Turn a lost server, a full disk or a lock into a refusal. Other errors are our own bugs."""
    try:
        yield
    except PoolTimeout:
        raise Unavailable("the database cannot be used just now (no connection to it)") from None
    except errors.UndefinedTable:
        raise SurveyGone.at("slug", "there is no such survey") from None
    except errors.OutOfMemory as error:
        advice = "with many surveys, raise PostgreSQL's max_locks_per_transaction"
        raise Unavailable(f"the database failed ({reason_for(error)}); {advice}") from None
    except _TROUBLE as error:
        raise Unavailable(f"the database cannot be used just now ({reason_for(error)})") from None
