"""JSON as tables of text: records, one record a line, columns, or records under each animal."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT
from movecleaner.io.files import Allowance, NoFixesError
from movecleaner.io.read.header import roles_named
from movecleaner.io.text import open_text

Cells: TypeAlias = dict[str, str]
MAX_NESTING = 20
GEOJSON = re.compile(rb'"type"\s*:\s*"Feature|"features"\s*:\s*\[')
CELL_BYTES = 8  # What even a blank takes.
# Numbers stay as they are spelled, and get their types as those of any text do.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
NOT_BLANK = re.compile(r"\S")


def is_geojson(file: Path) -> bool:
    """Say whether a JSON file holds a GIS's features."""
    with file.open("rb") as raw:
        return bool(GEOJSON.search(raw.read(1 << 16)))


def json_tables(file: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each list of fixes under its keys. A row also has the values that stand above it."""
    rows: dict[str, list[Cells]] = defaultdict(list)
    allowance = Allowance(file)
    try:
        with open_text(file) as text:
            documents = list(_documents(text.read()))
        for keys, row in _rows(documents, (), {}, 0):
            allowance.spend(sum(map(len, row.values())))
            rows[" ".join(keys)].append(row)
    except json.JSONDecodeError as error:
        raise InputError(f"It is not whole JSON ({error}). Download or save it again.") from error
    except RecursionError:
        raise InputError(f"It is nested more than {MAX_NESTING} deep. Save it as CSV.") from None
    if not rows:
        raise NoFixesError("It holds no list of records.")
    for name, records in rows.items():
        allowance.spend(CELL_BYTES * len(records) * len(set().union(*records)))
        yield name, pd.DataFrame(records, dtype=TEXT).fillna("")


def _documents(text: str) -> Iterator[Any]:
    end = 0
    while start := NOT_BLANK.search(text, end):
        document, end = DECODER.raw_decode(text, start.start())
        yield document


def _rows(
    node: Any, keys: tuple[str, ...], above: Cells, depth: int
) -> Iterator[tuple[tuple[str, ...], Cells]]:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(node, list):
        for item in node:
            yield from _rows(item, keys, above, depth + 1)
    elif isinstance(node, dict):
        fields = dict(_flat(node, depth))
        lists = {key: value for key, value in fields.items() if _holds_fixes(value, depth)}
        if node and all(key.isdigit() and _is_fix(value) for key, value in node.items()):
            yield from _rows(list(node.values()), keys, above, depth + 1)  # Numbered records.
        elif records := _from_columns(node):
            yield from _rows(records, keys, above, depth + 1)
        elif lists:
            # The animal's name passes down to its fixes, but not its own time or place.
            own = {k: _text(v) for k, v in fields.items() if not isinstance(v, list)}
            own = {k: v for k, v in own.items() if roles_named((k,)) <= {"track"}}
            for key, value in lists.items():
                yield from _rows(value, (*keys, key.replace(".", " ")), above | own, depth + 1)
        else:
            row = {key: _text(value) for key, value in fields.items()}
            clashing = {f"record.{key}": row.pop(key) for key in above if key in row}
            yield keys, above | row | clashing


def _flat(record: dict[str, Any], depth: int) -> Iterator[tuple[str, Any]]:
    if depth > MAX_NESTING:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", cell) for inner, cell in _flat(value, depth + 1))
        else:
            yield key, value


def _is_fix(node: Any) -> bool:
    cells = node.items() if isinstance(node, dict) else ()
    return any(isinstance(cell, str) and "lat" in roles_named((key,)) for key, cell in cells)


def _holds_fixes(node: Any, depth: int) -> bool:
    """Say whether a value is a list in which, at any depth, a record has a latitude."""
    return isinstance(node, list) and any(
        "lat" in roles_named((key,)) or _holds_fixes(value, depth + 1)
        for item in node
        if isinstance(item, dict)
        for key, value in _flat(item, depth + 1)
    )


def _from_columns(node: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the records of a table that is stored by its columns, as pandas and R may do."""
    if isinstance(node.get("columns"), list) and isinstance(node.get("data"), list):
        rows = [row for row in node["data"] if isinstance(row, list)]
        return [dict(zip(map(str, node["columns"]), row, strict=False)) for row in rows]
    columns = {
        key: dict(enumerate(value)) if isinstance(value, list) else value
        for key, value in node.items()
        if isinstance(value, list | dict)
    }
    lats = next((cells for key, cells in columns.items() if "lat" in roles_named((key,))), {})
    if not all(str(place).isdigit() for place in lats):
        return []
    return [
        {key: columns[key].get(place) if key in columns else node[key] for key in node}
        for place in lats
    ]


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)
