"""A real PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from tests.support.needs import skip_unless
from tests.support.ports import free_port

PASSWORD = "a secret of the tests"
# For a server that no test crashes. Signing in by SCRAM is slow on purpose.
QUICK = "fsync = off", "autovacuum = off", "full_page_writes = off", "password_encryption = md5"


def programs():
    """Find the folder of PostgreSQL's programs, which Debian keeps off the PATH."""
    found = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1],
        shutil.which("initdb"),
    ]
    return next((Path(path).resolve().parent for path in found if path), None)


class Postgres:
    """The app signs in with a password, as an ordinary user who owns one database."""

    def __init__(self, *settings, folder=None):
        skip_unless(programs(), "PostgreSQL's server is not installed")
        skip_unless(find_spec("psycopg"), "the extra dpsurvey[postgres] is not installed")
        self.port, self._settings = free_port(), settings
        self.folder = Path(tempfile.mkdtemp(prefix="dpsurvey-postgres-", dir=folder))
        self._user = {"user": "nobody"} if os.geteuid() == 0 else {}  # It refuses to run as root.
        if self._user:
            shutil.chown(self.folder, **self._user)
        self.data = self.folder / "data"

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self.data, *arguments]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self._user)

    def __enter__(self):
        how = ["--auth-local=trust", "--auth-host=md5", "--no-sync", "--no-locale"]
        self._run("initdb", "-U", "postgres", "-E", "UTF8", *how)
        own = [f"port = {self.port}", "listen_addresses = '127.0.0.1'"]
        own += [f"unix_socket_directories = '{self.folder}'", *self._settings]
        with (self.data / "postgresql.conf").open("a") as file:
            file.write("\n".join(own))
        self.start()
        with self.as_superuser("postgres") as db:
            db.execute(f"CREATE USER dpsurvey PASSWORD '{PASSWORD}'")
            db.execute("CREATE DATABASE surveys OWNER dpsurvey")
        return self

    def __exit__(self, *_):
        if (self.data / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "-l", self.folder / "log", "start")

    def stop(self, mode="immediate"):
        """Stop the server. The mode "immediate" is a crash, from which it must recover."""
        self._run("pg_ctl", "-m", mode, "stop")

    def as_superuser(self, database="surveys"):
        import psycopg

        where = {"host": self.folder, "port": self.port, "dbname": database}
        return psycopg.connect(user="postgres", autocommit=True, **where)

    @property
    def url(self):
        return f"postgresql://dpsurvey:{quote(PASSWORD)}@127.0.0.1:{self.port}/surveys"
