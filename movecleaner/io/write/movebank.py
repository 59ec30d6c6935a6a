"""Hand the verdicts back to Movebank: the user's own table, with two columns of flags set."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Ints, Mask
from movecleaner.errors import InputError
from movecleaner.io.cells import FALSE_ABROAD, TRUE_ABROAD, to_numbers
from movecleaner.io.files import GIS, JSON, R_FILES, NoFixesError, PathLike, list_files, unpacked
from movecleaner.io.read.formats import read_text_table
from movecleaner.io.read.grid import ROLE_NAMES
from movecleaner.io.spreadsheet import movebank_times, to_cells, write_csv
from movecleaner.io.text import ENCODING
from movecleaner.io.write.csv import plain_cells
from movecleaner.io.write.replacing import check_output, writing
from movecleaner.tables import columns
from movecleaner.tables.positions import check_points
from movecleaner.tables.verdicts import Status, is_kept, require_verdicts, verdict_columns
from movecleaner.tracks.screening import MOVEBANK_MARKS, OUR_MARK, marked_valid

Cells: TypeAlias = tuple[pd.DataFrame, Ints]  # Text, and the place in it of each judged row.
FLAGS = ("visible", "manually_marked_valid", *MOVEBANK_MARKS)
IN_ENGLISH = dict.fromkeys(TRUE_ABROAD, "TRUE") | dict.fromkeys(FALSE_ABROAD, "FALSE")

logger = logging.getLogger("movecleaner")


def hand_back(
    table: gpd.GeoDataFrame,
    path: PathLike,
    source: PathLike | Sequence[PathLike] | None = None,
    overwrite: bool = False,
) -> Path:
    """Write the user's table with the outliers marked, copying the cells of `source` if given."""
    check_points(table)
    require_verdicts(table, "The hand-back to Movebank")
    sources = [] if source is None else list_files(source)
    path = check_output(check_hand_back(path), overwrite, sources)
    cells, rows = _source_cells(table, sources) or _own_cells(table)
    kept, outlier = np.zeros((2, len(cells)), dtype=bool)
    kept[rows], outlier[rows] = is_kept(table), table["fix_status"] == Status.outlier.name

    for name in columns.named(cells, *FLAGS):
        cells[name] = cells[name].replace(IN_ENGLISH)
    valid = marked_valid(cells)
    was_marked, was_hidden = _is_marked(cells), columns.says(cells, "visible", False)
    # A marked fix that we kept was either marked valid in Movebank, or restored by the reviewer.
    restored = kept & ~valid
    _set(cells, OUR_MARK, outlier | (columns.says(cells, OUR_MARK, True) & ~restored))
    # A download may leave out the mark that hides a fix, and that fix must stay hidden.
    visible = valid | ~(_is_marked(cells) | (was_hidden & ~was_marked & ~kept))
    _set(cells, "visible", visible)
    if overruled := np.count_nonzero((kept & ~visible) | (outlier & visible)):
        logger.warning(
            f"Marks made in Movebank outrank {overruled:,} of the overrides. "
            "Change those marks in Movebank."
        )
    cells.columns = cells.columns.str.replace(r"^Unnamed: \d+$", "", regex=True)
    with writing(path, overwrite) as draft:
        write_csv(cells, draft)
    return path


def check_hand_back(path: PathLike) -> Path:
    """Return `path`, or raise if it is not the name of a CSV file."""
    if Path(path).suffix.lower() != ".csv":
        raise InputError(f"The table for Movebank is a CSV file. End {str(path)!r} in .csv.")
    return Path(path)


def _is_marked(cells: pd.DataFrame) -> Mask:
    return np.any([columns.says(cells, mark, True) for mark in MOVEBANK_MARKS], axis=0)


def _set(cells: pd.DataFrame, alias: str, answers: Mask) -> None:
    """Change the cells that say otherwise, in the table's own spelling, or add the column."""
    in_capitals = cells[columns.named(cells, *FLAGS)].isin(["TRUE", "FALSE"]).any(axis=None)
    text = np.where(answers, *(("TRUE", "FALSE") if in_capitals else ("true", "false")))
    if found := columns.named(cells, alias):
        true = columns.says(cells, alias, True)  # A blank mark means false, and stays blank.
        false = ~true if alias == OUR_MARK else columns.says(cells, alias, False)
        cells[found[0]] = cells[found[0]].where(np.where(answers, true, false), text)
    else:
        model = "".join(map(str, columns.named(cells, "location_long")[:1]))
        cells[alias.replace("_", next((s for s in "._" if s in model), "-"))] = text


def _source_cells(table: pd.DataFrame, sources: list[Path]) -> Cells | None:
    """Return the cells of the files that a table was read from, if they are text of one make."""
    if not sources or any(map(_holds_other_than_text, sources)):
        return None
    parts = []
    for source in sources:
        with suppress(NoFixesError):
            parts.append(read_text_table(source, encoding=table.attrs.get(ENCODING), trim=False))
    # A folder may also hold tables that `read` left out, such as the reference data.
    parts = [part for part in parts if set(part) <= set(table)] or parts
    parts = [part for part in parts if set(part) & set(table)]  # Not those read with names=.
    if not parts or any(not part.columns.equals(parts[0].columns) for part in parts):
        return None
    cells = pd.concat(parts, ignore_index=True)
    rows = cells.index.get_indexer(table.index)
    if (rows < 0).any() or not _same_rows(table, cells, rows):
        raise InputError(
            f"The table's index does not number the rows of {sources[0]}. "
            "Keep the index that movecleaner.read gave it, or leave out source."
        )
    ids = columns.track_ids(table)
    if ids.name not in cells and ids.nunique() > 1:  # The files' names told the animals apart.
        cells[ids.name] = to_cells(ids)
    return cells, rows


def _holds_other_than_text(source: Path) -> bool:
    with unpacked(source) as (members, _):
        return any(member.suffix.lower() in GIS + JSON + R_FILES for member in members.values())


def _same_rows(table: pd.DataFrame, cells: pd.DataFrame, rows: Ints) -> bool:
    """Say whether the events and coordinates agree, wherever both are numbers."""
    for name in columns.named(table, "event_id", *ROLE_NAMES["lat"]):
        ours = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
        if name in cells and (np.abs(ours - to_numbers(cells[name])[rows]) > 1e-6).any():
            return False
    return True


def _own_cells(table: gpd.GeoDataFrame) -> Cells:
    """Return the table's own columns as text, with times as Movebank writes them."""
    cells, _ = plain_cells(table.drop(columns=verdict_columns(table)))
    for name, values in cells.items():
        if values.dtype.kind == "M":
            cells[name] = movebank_times(values)
        elif values.dtype.kind == "f":  # A count beside a blank is held as 7.0.
            cells[name] = to_cells(values).str.removesuffix(".0")
        else:
            cells[name] = to_cells(values)
    return cells, np.arange(len(cells))
