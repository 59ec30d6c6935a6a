"""Hand tables from one task to the next, through the run's private folder."""

import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from uuid import uuid4


def new_file(folder: Path) -> Path:
    """Return an unused name, so that a task that is run twice never spoils its first result."""
    return folder / uuid4().hex


def store(item: object, folder: Path) -> Path:
    """Write one item to a new file."""
    return store_each([item], folder)[0]


def store_each(items: Iterable[object], folder: Path) -> tuple[Path, list[int]]:
    """Write items to one new file, and return where each starts."""
    path, offsets = new_file(folder), []
    with path.open("wb") as file:
        for item in items:
            offsets.append(file.tell())
            pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)
    return path, offsets


def fetch(path: Path, offset: int = 0) -> Any:
    """Return a stored item."""
    with path.open("rb") as file:
        file.seek(offset)
        return pickle.load(file)
