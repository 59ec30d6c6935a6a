"""Clean one batch of whole tracks, and write it."""

from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.archive.dealing import Part
from movecleaner.archive.scratch import fetch, new_file, stack_rows
from movecleaner.arrays import Mask
from movecleaner.cleaning.overrides.matching import find_choices
from movecleaner.cleaning.run import judge_table
from movecleaner.deployments.proposals import find_deployments
from movecleaner.io.field_names import free_name
from movecleaner.io.read.swapped import refuse_swapped
from movecleaner.io.write.gis import write_parquet
from movecleaner.study.quality import concerns
from movecleaner.study.summary import counts
from movecleaner.tables.verdicts import PROVENANCE, is_kept

ROW_NUMBER = "input_row"


class Cleaned(NamedTuple):
    """A batch's two files, and what is to be said of it."""

    files: tuple[Path, Path]  # Of the kept rows, and of the removed ones.
    counts: pd.DataFrame
    concern: pd.Series
    provenance: str
    overrides_found: Mask
    proposed: pd.DataFrame | None


def clean_batch(
    batch: list[Part],
    like: gpd.GeoDataFrame,
    arguments: dict[str, Any],
    propose: bool,
    folder: Path,
) -> Cleaned:
    """Clean a batch with these arguments of `judge_table`, and `propose` deployments if asked."""
    parts = [fetch(part.path, part.offset) for part in batch]
    numbers, table = np.concatenate([part.numbers for part in parts]), stack_rows(parts, like)
    sizes, stop = [len(part.numbers) for part in parts], 0
    del parts
    for schema, alike in groupby(zip(batch, sizes, strict=True), lambda pair: pair[0].schema):
        rows = slice(stop, stop := stop + sum(size for _, size in alike))
        if schema:
            refuse_swapped(table.iloc[rows], schema)
    proposed = find_deployments(table) if propose else None
    judged = judge_table(table, **arguments, quiet=True)
    judged[free_name(ROW_NUMBER, judged)] = numbers
    kept, removed = new_file(folder), new_file(folder)
    write_parquet(_with_firm_types(judged), {kept: is_kept(judged), removed: ~is_kept(judged)})
    status, found = judged["fix_status"].cat.codes.to_numpy(), np.zeros(0, dtype=bool)
    if arguments["overrides"] is not None:
        found = find_choices(judged, arguments["overrides"], status).found
    told = counts(judged, status), concerns(judged)["concern"], judged.attrs[PROVENANCE]
    return Cleaned((kept, removed), *told, found, proposed)


def _with_firm_types(table: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Make text of the columns whose type the writer would guess, or the parts' would differ."""
    table = table.copy(deep=False)
    for name, values in list(table.items()):
        if values.dtype == "object" or (values.dtype == "category" and not values.count()):
            table[name] = values.astype(object).astype("string")
    return table
