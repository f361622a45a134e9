"""The locks by which nodes take turns. They are advisory, so they leave no mark on any row.

A `write` holds the lock of the whole store. Submissions share that lock, and then take the lock of
each of their surveys, in the order of their keys. So no two of them can wait for each other.
"""

# The schema is part of each lock's name, so that two stores in one database do not meet.
_SCHEMA = "(SELECT oid::integer FROM pg_namespace WHERE nspname = current_schema())"
# A node that freezes or is cut off while it has a lock loses its connection, and so the lock.
_BEGIN = """BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '{seconds}s'"""

BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
BEGIN_UNLOCKED = _BEGIN.format(seconds=30)
# A command that copies a whole store may have nothing to send for a long time.
MAY_PAUSE = "SET LOCAL idle_in_transaction_session_timeout = 0"


def of_survey(survey: int) -> str:
    return f"SELECT pg_advisory_xact_lock({_SCHEMA}, {survey:d})"


def begin_write(seconds: float) -> str:
    """Return the statements that begin a write, waiting so long for each lock."""
    return f"""{BEGIN_UNLOCKED}; SET LOCAL lock_timeout = {1000 * seconds:.0f};
        SELECT pg_advisory_xact_lock({_SCHEMA}, 0)"""


def begin_submit(seconds: float) -> str:
    # A plan is kept from when its tables were empty, when reading all of one looked the quickest.
    return f"""{_BEGIN.format(seconds=5)}; SET LOCAL lock_timeout = {1000 * seconds:.0f};
        SET LOCAL enable_seqscan = off; SELECT pg_advisory_xact_lock_shared({_SCHEMA}, 0)"""
