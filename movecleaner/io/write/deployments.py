"""Write proposed deployments as a sheet to edit."""

from pathlib import Path

import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.spreadsheet import escape_table, write_csv
from movecleaner.io.write.replacing import writing


def check_sheet_path(path: Path) -> Path:
    """Return the path, if it is that of a CSV file."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"The proposed deployments are a CSV file. Name it {path.stem}.csv.")
    return path


def write_deployments(proposed: pd.DataFrame, path: Path, overwrite: bool) -> None:
    """Write the table of ``find_deployments``, with times that a spreadsheet leaves as they are."""
    with writing(path, overwrite) as draft:
        write_csv(escape_table(proposed), draft)
