"""What a server's workers have used, as Linux counts it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tests.support.postgres import Postgres
from tests.support.server import Server


def _cpu_seconds(pids: Iterable[int]) -> float:
    ticks = 0
    for pid in pids:
        with suppress(FileNotFoundError):  # PostgreSQL has helpers that come and go
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def cpu_seconds(server: Server) -> float:
    return _cpu_seconds(server.workers)


def postgres_cpu_seconds(server: Postgres) -> float:
    parent = (server.data / "postmaster.pid").read_text().split()[0]
    return _cpu_seconds(
        map(int, Path(f"/proc/{parent}/task/{parent}/children").read_text().split())
    )


def peak_megabytes(server: Server) -> float:
    """Return the most memory that any worker has held since `forget_peak`."""
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in server.workers)
    return max(int(re.search(r"VmHWM:\s*(\d+)", own)[1]) for own in statuses) * 1024 / 1e6


def forget_peak(server: Server) -> None:
    """Start each worker's peak afresh, from what it holds now."""
    for pid in server.workers:
        Path(f"/proc/{pid}/clear_refs").write_text("5")
