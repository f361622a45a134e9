"""Things that a test may need and a machine may lack."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def skip_unless(present, reason):
    """For programs that CI installs: there, a missing one is a failure."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def reference_file(name):
    """Reference data is kept beside the checkout, not in it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"the reference file {name} is not beside this checkout")
    return path
