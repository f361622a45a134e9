"""Opening a data folder that must be there already."""

from contextlib import closing
from pathlib import Path

from dpsurvey.errors import NotFound
from dpsurvey.store import Store


def existing_store(data: Path) -> closing[Store]:
    """A mistyped folder must not be made, and then pass for one with no accounts or tokens."""
    if not Store(data).path.is_file():
        raise NotFound(f"--data: {data} is not a dpsurvey data folder")
    return closing(Store.prepare(data))
